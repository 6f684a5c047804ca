"""Prints the commands, settings and Python signatures of the Esclusa installed beside it.

It runs under any release's interpreter, so it starts from the console script and the documented
names, and knows nothing of where the code lives.
"""

import inspect
import json
import os
import pkgutil
import sys
import typing
from contextlib import suppress
from importlib.metadata import distribution

import typer
from pydantic_settings import BaseSettings
from typer.core import TyperGroup

_RUN = (
    "tool filter check_call check_memory check_answer check_source tools sources user_said "
    "report report_usage step trace close"
)
CALLABLES = [
    *(f"client:{name}{part}" for name in ("Esclusa", "AsyncEsclusa") for part in ("", ".run")),
    *(f"client:{name}.{method}" for name in ("Run", "AsyncRun") for method in _RUN.split()),
    "integrations.langchain:EsclusaMiddleware",
    "integrations.openai_agents:govern",
    "integrations.pydantic_ai:EsclusaCapability",
]


def flags_of(command, path="esclusa"):
    yield path
    arguments = [p for p in command.params if p.param_type_name == "argument"]
    for parameter in command.params:
        if parameter in arguments:
            names = [f"argument {arguments.index(parameter) + 1}"]
        else:
            names = [*parameter.opts, *parameter.secondary_opts]
        choices = parameter.type_descriptor.choices or ["*"]
        for name in names:
            yield f"{path} {name}"
            yield from (f"{path} {name} = {getattr(c, 'value', c)}" for c in choices)
            if parameter.envvar:
                yield f"{path} {name} from {parameter.envvar}"
        if parameter.required:
            yield f"{path} requires {max(names, key=len)}"
    if isinstance(command, TyperGroup):
        context = typer.Context(command)
        for name in command.list_commands(context):
            yield from flags_of(command.get_command(context, name), f"{path} {name}")


def parameters_of(function, path):
    yield path
    if inspect.iscoroutinefunction(function):
        yield f"{path} is awaited"
    for place, parameter in enumerate(inspect.signature(function).parameters.values()):
        if parameter.kind is parameter.VAR_KEYWORD:
            unpacked = parameter.annotation  # Unpack[a TypedDict], perhaps as text
            if isinstance(unpacked, str):
                unpacked = eval(unpacked, vars(inspect.getmodule(function)))
            [options] = typing.get_args(unpacked)
            yield from (f"{path} keyword {name}" for name in options.__annotations__)
        elif parameter.kind is parameter.VAR_POSITIONAL:
            yield f"{path} any number of arguments"
        else:
            if parameter.kind is not parameter.POSITIONAL_ONLY:
                yield f"{path} keyword {parameter.name}"
            if parameter.kind is not parameter.KEYWORD_ONLY:
                yield f"{path} argument {place} {parameter.name}"
            if parameter.default is parameter.empty:
                yield f"{path} requires {parameter.name}"


def python_names():
    client = pkgutil.resolve_name("control_plane.client")
    yield from (f"client:{name}" for name in dir(client) if name[0].isupper())
    for name in CALLABLES:
        yield from parameters_of(pkgutil.resolve_name(f"control_plane.{name}"), name)


def commands_and_settings():
    script = distribution("esclusa").entry_points.select(group="console_scripts")["esclusa"]
    module = pkgutil.resolve_name(script.module)
    apps = (app for app in vars(module).values() if isinstance(app, typer.Typer))
    [root] = (typer.main.get_command(app) for app in apps if app.info.name == "esclusa")
    yield from flags_of(root)

    # `serve` loads the settings' class, wherever that is, and stops at the bad value.
    os.environ["ESCLUSA_MAX_DEPTH"] = "not a number"
    with suppress(SystemExit):
        root.main(["serve"])
    for settings in BaseSettings.__subclasses__():
        if settings.model_config["env_prefix"] == "ESCLUSA_":
            yield from (f"ESCLUSA_{name.upper()}" for name in settings.model_fields)


if __name__ == "__main__":
    wanted = {"commands": commands_and_settings, "python": python_names}[sys.argv[1]]
    print(json.dumps(list(wanted())))
