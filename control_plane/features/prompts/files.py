"""A prompt as a plain file."""

import json
from pathlib import Path

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from control_plane.domain.errors import Refusal
from control_plane.domain.model import Json


def read_prompt(file: Path) -> Json:
    """The same content whichever editor saved it: no BOM, and `\\n` at the end of each line."""
    try:
        text = file.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise Refusal(f"Cannot read {file}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise Refusal(f"{file} is not UTF-8. Save it as UTF-8.") from None
    if not text.strip():
        raise Refusal(f"{file} is empty.")
    if "\0" in text:
        raise Refusal(f"{file} is not UTF-8 text. Save it as UTF-8.")
    if not holds_messages(file):
        return text
    is_json = file.suffix.lower() == ".json"
    try:
        messages = json.loads(text) if is_json else YAML(typ="base").load(text)
    except (ValueError, YAMLError, RecursionError) as error:
        raise Refusal(f"{file} cannot be read: {error}") from None
    if not (isinstance(messages, list) and all(map(_is_message, messages))):
        raise Refusal(f"{file} must be a list of messages, each with a role and a content.")
    return messages


def holds_messages(file: Path) -> bool:
    return file.suffix.lower() in (".json", ".yaml", ".yml")


def as_text(content: Json) -> str:
    """For reading and comparing."""
    if isinstance(content, str):
        return content
    return "\n\n".join(f"[{each['role']}]\n{each['content']}" for each in content)


def _is_message(value: Json) -> bool:
    return isinstance(value, dict) and {"role", "content"} <= value.keys()
