"""The `mcpServers` file, as the clients that share the format write it."""

import json
import os
import re
from collections.abc import Mapping
from itertools import permutations
from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

import json5
from dotenv import dotenv_values
from mcp.client.oauth import ClientCredentialsAuth, OAuthError
from pydantic import AliasChoices, BaseModel, BeforeValidator, Field, ValidationError

from control_plane.domain.errors import Malformed
from control_plane.domain.model import Json
from control_plane.domain.text import clip
from control_plane.features.mcp_proxy.addresses import Address, Command, Endpoint
from control_plane.features.mcp_proxy.names import prefix_of
from control_plane.terminal import screen

_LARGEST_FILE = 2**20
_REFERENCE = re.compile(r"\$\{(?:env:)?([^{}]+?)(?::-([^{}]*))?\}")
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_TRANSPORTS = ("", "stdio", "local", "http", "streamablehttp", "remote", "sse")

# People write a port or a flag without quotes.
Text = Annotated[
    str, BeforeValidator(lambda it: str(it).lower() if isinstance(it, int | float) else it)
]


class _OAuth(BaseModel):
    issuer: str = ""
    client_id: str = Field("", validation_alias=AliasChoices("clientId", "client_id"))
    client_secret: str = Field("", validation_alias=AliasChoices("clientSecret", "client_secret"))
    scopes: list[str] | str = Field([], validation_alias=AliasChoices("scopes", "scope"))


class _Entry(BaseModel):
    """Each client has settings of its own beside these, and they are skipped."""

    type: str = Field("", validation_alias=AliasChoices("type", "transport"))
    command: str = ""
    args: list[Text] = []
    env: dict[str, Text] = {}
    env_file: str = Field("", validation_alias="envFile")
    cwd: str = ""
    url: str = Field("", validation_alias=AliasChoices("url", "serverUrl", "httpUrl"))
    headers: dict[str, Text] = {}
    oauth: _OAuth | None = None


def read_config(path: Path) -> dict[str, Address]:
    """The servers that are switched on, by name, in the file's order."""
    entries = _entries(path)
    variables = _Variables(path.absolute().parent, entries)
    servers: dict[str, Address] = {}
    for name, written in entries.items():
        try:
            if _is_wanted(name, written):
                servers[name] = _address(_Entry.model_validate(_given(written)), variables)
        except ValidationError as refusal:
            error = refusal.errors()[0]
            place = ".".join(map(str, [name, *error["loc"]]))
            raise Malformed(f"{path}: {clip(place)}: {error['msg']}.") from None
        except (ValueError, OAuthError) as error:
            raise Malformed(f"{path}: {clip(name)}: {error}.") from None
    if not servers:
        raise Malformed(f"{path}: This has no server that is switched on.")
    for one, other in permutations(servers, 2):
        if prefix_of(other).startswith(prefix_of(one)):
            both = f"{clip(one)} and {clip(other)}"
            raise Malformed(f"{path}: The tools of {both} could not be told apart. Rename one.")
    return servers


def _entries(path: Path) -> Mapping[str, Json]:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(_LARGEST_FILE + 1)
        if len(text) > _LARGEST_FILE:
            raise Malformed(f"{path}: This is larger than 1 MiB. Keep only its `mcpServers`.")
        # json5 leaves an escaped emoji in two halves, and json joins them.
        whole = json.loads(json.dumps(json5.loads(text or "{}", allow_duplicate_keys=False)))
    except OSError as error:
        raise Malformed(f"{path}: This cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise Malformed(f"{path}: This is not UTF-8. Save the file as UTF-8.") from None
    except (ValueError, RecursionError) as error:
        cause = clip(str(error).replace("<string>:", "line "))
        raise Malformed(f"{path}: This is not valid JSON: {cause}") from None
    match whole:
        case {"mcpServers": dict(it)} | {"servers": dict(it)} | {"mcp": {"servers": dict(it)}}:
            return it
    raise Malformed(f'{path}: Write it like {{"mcpServers": {{"NAME": {{"command": …}}}}}}.')


def _given(value: Json) -> Json:
    """Programs write null for a setting that they leave out."""
    if not isinstance(value, dict):
        return value
    return {key: _given(each) for key, each in value.items() if each is not None}


def _is_wanted(name: str, written: Json) -> bool:
    if not isinstance(written, dict):
        raise ValueError("write an object with a `command` or a `url`")
    if str(written.get("disabled")).lower() == "true":
        return False
    if str(written.get("enabled")).lower() == "false":
        return False
    if not name.strip():
        raise ValueError("a server needs a name")
    line = f"{written.get('command')} {written.get('args')}"
    if re.search("(esclusa|control_plane).*mcp-proxy.*--config", line):
        # A client's own file lists the proxy, which would start itself without end.
        screen.note(f"Skipped {clip(name)}, which is a proxy with a --config of its own.")
        return False
    return True


class _Variables:
    def __init__(self, folder: Path, entries: Mapping[str, Json]) -> None:
        self.folder = folder
        # An entry that is switched off has secrets too.
        self.named = {name for name, _ in _REFERENCE.findall(json.dumps(entries))}
        workspace = folder.parent if folder.name in (".vscode", ".cursor") else folder
        self._editors = {"workspaceFolder": str(workspace), "userHome": str(Path.home())}

    def fill(self, text: str) -> str:
        return _REFERENCE.sub(self._value, text)

    def path(self, text: str) -> Path:
        return self.folder / os.path.expanduser(self.fill(text))  # noqa: PTH111

    def _value(self, reference: re.Match[str]) -> str:
        name, default = reference.groups()
        value = self._editors.get(name) or os.environ.get(name)
        if not value and default is not None:
            return default
        if value is None:
            raise ValueError(f"the variable {clip(name)} is not set")
        return value


def _address(entry: _Entry, variables: _Variables) -> Address:
    kind = re.sub("[-_]", "", entry.type.lower())
    if kind not in _TRANSPORTS:
        raise ValueError(f"the type {clip(entry.type)} is none of stdio, http and sse")
    if bool(entry.command) == bool(entry.url):
        raise ValueError("give either a `command` or a `url`")
    if entry.command:
        return _command(entry, variables)
    return _endpoint(entry, variables, kind)


def _command(entry: _Entry, variables: _Variables) -> Command:
    env: dict[str, str] = {}
    if entry.env_file:
        if not (file := variables.path(entry.env_file)).is_file():
            raise ValueError(f"its envFile {file} is no file")
        env = {k: v or "" for k, v in dotenv_values(file, encoding="utf-8-sig").items()}
    env |= {name: variables.fill(value) for name, value in entry.env.items()}
    program = os.path.expanduser(variables.fill(entry.command).strip())  # noqa: PTH111
    words = [program, *map(variables.fill, entry.args)]
    return Command(words, env, variables.path(entry.cwd) if entry.cwd else None, variables.named)


def _endpoint(entry: _Entry, variables: _Variables, kind: str) -> Endpoint:
    url = variables.fill(entry.url).strip()
    if not url.startswith(("http://", "https://")):
        raise ValueError("write its url like https://example.com/mcp")
    headers = {name: variables.fill(value).strip() for name, value in entry.headers.items()}
    for name, value in headers.items():
        if not (_HEADER_NAME.fullmatch(name) and value.isascii() and value.isprintable()):
            raise ValueError(f"write the header {clip(name)} in ASCII, on one line")
    auth = _credentials(url, entry.oauth, variables) if entry.oauth else None
    is_sse = kind == "sse" if kind else urlsplit(url).path.rstrip("/").endswith("/sse")
    return Endpoint(url, headers, auth, is_sse)


def _credentials(url: str, oauth: _OAuth, variables: _Variables) -> ClientCredentialsAuth:
    """The issuer is given, not discovered, so that the server cannot say where the secret goes."""
    if not (oauth.issuer and oauth.client_id and oauth.client_secret):
        raise ValueError(
            "its `oauth` needs `issuer`, `clientId` and `clientSecret`, "
            "since the proxy cannot sign in through a browser"
        )
    scopes = oauth.scopes if isinstance(oauth.scopes, str) else " ".join(oauth.scopes)
    return ClientCredentialsAuth(
        url,
        issuer=variables.fill(oauth.issuer),
        client_id=variables.fill(oauth.client_id),
        client_secret=variables.fill(oauth.client_secret),
        scopes=variables.fill(scopes).split(),
    )
