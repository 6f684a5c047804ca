"""What the standard `OTEL_*` variables ask for. The SDK reads the finer ones itself."""

import os
from dataclasses import dataclass
from typing import Literal

from control_plane.domain.errors import Invalid

_Signal = Literal["TRACES", "METRICS"]
# `prometheus` asks for what `/metrics` does anyway.
_EXPORTERS = {"TRACES": ("otlp", "none"), "METRICS": ("otlp", "prometheus", "none")}
# The other modes are `no_content` and `event_only`, and a gateway sends no events.
_CONTENT_ON_SPANS = ("true", "span_only", "span_and_event")


@dataclass(frozen=True)
class Config:
    traces: bool = False
    metrics: bool = False
    content: bool = False


def read_config() -> Config:
    """Refuses an export that could never arrive, which would otherwise fail only in the log."""
    if _word("OTEL_SDK_DISABLED") == "true":
        return Config()
    return Config(
        traces=_is_exported("TRACES"),
        metrics=_is_exported("METRICS"),
        content=_word("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT") in _CONTENT_ON_SPANS,
    )


def _is_exported(signal: _Signal) -> bool:
    endpoint, protocol = _variable(signal, "ENDPOINT"), _variable(signal, "PROTOCOL")
    exporters = _exporters(signal)
    if not ("otlp" in exporters if exporters else _word(endpoint)):
        return False
    if _word(protocol) not in ("", "http/protobuf"):
        raise Invalid(
            protocol,
            f"{_word(protocol)} is not supported. Set it to http/protobuf, "
            "and use the collector's HTTP port, which is usually 4318",
        )
    if _word(endpoint) and not _word(endpoint).startswith(("http://", "https://")):
        raise Invalid(endpoint, "it must start with http:// or https://")
    return True


def _exporters(signal: _Signal) -> set[str]:
    variable, known = f"OTEL_{signal}_EXPORTER", _EXPORTERS[signal]
    asked = set(_word(variable).replace(",", " ").split())
    if unknown := asked.difference(known):
        raise Invalid(variable, f"{min(unknown)} is not supported. Use {' or '.join(known)}")
    return asked


def _variable(signal: _Signal, setting: str) -> str:
    """The name that is in force: the signal's own, or else the shared one."""
    own = f"OTEL_EXPORTER_OTLP_{signal}_{setting}"
    return own if _word(own) else f"OTEL_EXPORTER_OTLP_{setting}"


def _word(variable: str) -> str:
    return os.environ.get(variable, "").strip().lower()
