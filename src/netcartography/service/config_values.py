"""The kinds of value in the service's TOML file."""

from datetime import timedelta
from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, SecretStr, ValidationInfo

from netcartography.errors import InputError
from netcartography.io.text import naming, read_text
from netcartography.io.times import parse_duration


def read_secret(file: Path, setting: str) -> str:
    # Named by its setting, in case the secret itself was written in place of a path.
    with naming(setting):
        secret = read_text(file).strip()
        if not (secret.isascii() and secret.isprintable()):
            raise InputError("the token is not one line of plain text. Give the token alone.")
    return secret


def beside_config(path: Path, info: ValidationInfo) -> Path:
    return Path(info.context or "") / path.expanduser()


def _existing(path: Path) -> Path:
    if not path.exists():
        raise ValueError(f"there is no {path}")
    return path


def _duration(text: object) -> timedelta:
    return timedelta(0) if str(text) in ("0", "0s") else timedelta(microseconds=parse_duration(str(text), "the value"))


def _web_address(url: SecretStr) -> SecretStr:
    try:
        parts = urlsplit(url.get_secret_value())
        sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        sound = False
    if not sound:
        raise ValueError("give a URL that starts with http:// or https://")
    return url


LocalPath = Annotated[Path, AfterValidator(beside_config)]
Duration = Annotated[timedelta, BeforeValidator(_duration)]
Url = Annotated[SecretStr, AfterValidator(_web_address)]
ExistingPath = Annotated[LocalPath, AfterValidator(_existing)]
