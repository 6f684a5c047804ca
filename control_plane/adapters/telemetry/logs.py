"""Logs: one JSON object a line on standard error, with credentials masked."""

import json
import logging
from datetime import UTC, datetime
from typing import Any

from control_plane.detect.sensitive.masking import mask_text
from control_plane.domain.times import stamp


class JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "at": stamp(datetime.fromtimestamp(record.created, UTC)),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": mask_text(record.getMessage()),
            **getattr(record, "fields", {}),
        }
        if record.exc_info:
            entry["exception"] = mask_text(self.formatException(record.exc_info))
        return json.dumps(entry)


class NoEchoes(logging.Filter):
    """The gateway has said why it broke a reply off, and uvicorn would add that it did."""

    def filter(self, record: logging.LogRecord) -> bool:
        return record.msg != "ASGI callable returned without completing response."


def log_config(level: str) -> dict[str, Any]:
    """For `logging.config.dictConfig`. Libraries speak up only about trouble."""
    return {
        "version": 1,
        "disable_existing_loggers": False,
        "formatters": {"json": {"()": f"{__name__}.JsonLines"}},
        "filters": {"once": {"()": f"{__name__}.NoEchoes"}},
        "handlers": {
            "stderr": {"class": "logging.StreamHandler", "formatter": "json", "filters": ["once"]}
        },
        "root": {"handlers": ["stderr"], "level": "WARNING"},
        "loggers": {name: {"level": level.upper()} for name in ("control_plane", "trace_store")},
    }
