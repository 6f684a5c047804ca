"""A gateway's settings. Each is read from the environment, as `ESCLUSA_` and its name."""

from pathlib import Path
from typing import Literal

from pydantic import SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict

from control_plane.core.limits import Limits


class Settings(Limits, BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="ESCLUSA_", env_ignore_empty=True, hide_input_in_errors=True
    )

    database: SecretStr = SecretStr("sqlite:///esclusa.db")
    admin_key: SecretStr | None = None
    opa_binary: Path | None = None
    log_level: Literal["debug", "info", "warning", "error"] = "info"
