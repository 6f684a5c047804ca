"""Reads the file that ESCLUSA_NOTIFICATIONS names. No error quotes a URL."""

import os
import re
from dataclasses import replace
from pathlib import Path

from control_plane.domain.errors import BadPolicy, Invalid
from control_plane.features.notifications.channel import Channel
from control_plane.features.notifications.model import Route, Routes
from control_plane.policy.directory.read import read_text
from control_plane.policy.directory.yaml_file import YamlFile

_VARIABLE = re.compile(r"\$\{(\w+)\}")
_URL = re.compile(r"(?<=://)\S+")


def read_channels(path: Path) -> dict[str, tuple[Route, Channel]]:
    try:
        return _channels(YamlFile(str(path), read_text(path, str(path))))
    except OSError as error:
        raise Invalid("ESCLUSA_NOTIFICATIONS", f"{path} cannot be read: {error.strerror}") from None
    except BadPolicy as error:
        told = (replace(each, message=_URL.sub("…", each.message)) for each in error.mistakes)
        raise BadPolicy(*told) from None


def _channels(file: YamlFile) -> dict[str, tuple[Route, Channel]]:
    channels, mistakes = {}, []
    for name, route in file.validate(Routes).channels.items():
        try:
            if "://" in name:
                raise ValueError("A channel's name is logged, so it must not be its URL.")
            channels[name] = route, Channel(_filled(route.url))
        except ValueError as error:
            mistakes.append(file.mistake(["channels", name, "url"], str(error)))
    if mistakes:
        raise BadPolicy(*mistakes)
    return channels


def _filled(url: str) -> str:
    if unset := [name for name in _VARIABLE.findall(url) if not os.environ.get(name)]:
        raise ValueError(f"The environment variable {unset[0]} is not set.")
    url = _VARIABLE.sub(lambda found: os.environ[found[1]].strip(), url).strip()
    if re.search(r"\s\w+://", url):
        raise ValueError("A channel has one URL. Give the other a channel of its own.")
    return url
