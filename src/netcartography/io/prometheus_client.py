"""Asking a Prometheus server, or one that speaks its API: only by GET, with few retries, and showing no secret."""

import base64
import logging
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self
from urllib.parse import parse_qsl, quote_plus, unquote, urlsplit

import requests
from requests.adapters import HTTPAdapter, Retry

from netcartography.errors import InputError
from netcartography.io.options import LoadOptions
from netcartography.io.text import naming, read_text

RETRY = Retry(
    total=3,
    other=0,
    backoff_factor=0.5,
    status_forcelist=(429, 502, 503, 504),
    raise_on_status=False,
    respect_retry_after_header=False,
)
TIMEOUT = (10, 130)  # seconds to connect, and to answer; Prometheus gives up on a query after 120
# Thanos and VictoriaMetrics otherwise answer with whatever part of the data they can reach.
WHOLE_ANSWERS = (("partial_response", "false"), ("deny_partial_response", "1"))
NOT_PROMETHEUS = "is not from Prometheus. Check the path prefix, and any proxy."
# These log each request's URL, whose query may hold a key.
URL_LOGS = ("urllib3.connectionpool", "urllib3.util.retry", "urllib3.connection")


def _secret(file: Path | None, option: str, variable: str) -> str:
    if file is None:
        return os.environ.get(variable, "").strip()
    # Named by its option, in case the secret itself was typed in place of a path.
    with naming(option):
        return read_text(Path(file)).strip()


class Client:
    """`address` is the URL with no credentials and no query. `warnings` gathers those of the server."""

    def __init__(self, url: str, options: LoadOptions) -> None:
        try:
            parts = urlsplit(url)
            sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            sound = False
        if not sound or "@" in parts.path + parts.fragment + parts.query:
            raise InputError(
                "The address is not a URL such as http://host:9090. If it holds a password with special characters, "
                "give that with --user and --password-file."
            )
        prefix = re.sub(r"/(api/v1(/.*)?|graph|query)?$", "", parts.path)
        self.address = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{prefix}"
        self.warnings: dict[str, None] = {}
        # An address copied from the browser carries the graph's settings, as in g0.expr.
        self._query = [(key, value) for key, value in parse_qsl(parts.query) if not re.match(r"g\d+\.", key)]
        self._headers = _extra_headers(options)
        self._secrets = [part for value in self._headers.values() for part in (value, value.split(" ")[-1])]
        self._secrets += [form for _, value in self._query for form in (value, quote_plus(value))]
        if user := options.user or unquote(parts.username or ""):
            password = unquote(parts.password or "") or _secret(
                options.password_file, "--password-file", "NETCARTO_PASSWORD"
            )
            encoded = base64.b64encode(f"{user}:{password}".encode()).decode()
            self._secrets += [password or user, encoded]
            self._headers["Authorization"] = f"Basic {encoded}"
        elif token := _secret(options.token_file, "--token-file", "NETCARTO_TOKEN"):
            if not (token.isascii() and token.isprintable()):
                raise InputError("The token is not one line of plain text. Give the token alone.")
            self._secrets.append(token)
            self._headers.setdefault("Authorization", f"Bearer {token}")
        if options.ca_file and not Path(options.ca_file).exists():
            raise InputError(f"{options.ca_file}: there is no such file. Check --ca-file.")
        self._verify: str | bool = str(options.ca_file) if options.ca_file else True
        self._session = requests.Session()
        self._session.mount(f"{parts.scheme}://", HTTPAdapter(max_retries=RETRY))

    def __enter__(self) -> Self:
        for name in URL_LOGS:
            logging.getLogger(name).addFilter(self._censor)
        return self

    def __exit__(self, *_: object) -> None:
        self._session.close()
        for name in URL_LOGS:
            logging.getLogger(name).removeFilter(self._censor)

    def _censor(self, record: logging.LogRecord) -> bool:
        record.msg, record.args = self._quote(record.getMessage()), ()
        return True

    def _authorize(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        """Given as `auth`, which keeps requests from replacing the credentials with those of ~/.netrc."""
        request.headers.update(self._headers)
        return request

    def _quote(self, text: object) -> str:
        """A server's own words, which may repeat what it was sent."""
        words = str(text)
        for secret in sorted(filter(None, self._secrets), key=len, reverse=True):
            words = words.replace(secret, "***")
        return " ".join(words.split())[:300]

    def get(self, endpoint: str, parameters: Mapping[str, str]) -> Any:
        try:
            response = self._session.get(
                f"{self.address}/api/v1/{endpoint}",
                params=[*parameters.items(), *WHOLE_ANSWERS, *self._query],
                auth=self._authorize,
                timeout=TIMEOUT,
                verify=self._verify,
                allow_redirects=False,
            )
        except requests.exceptions.SSLError:
            raise InputError("TLS failed. If a private authority signed the certificate, give --ca-file.") from None
        except requests.RequestException as error:
            cause = f"there was no whole answer ({type(error).__name__})"
            raise InputError(f"{cause}. Check the address, and that the server is up.") from None
        status = f"HTTP {response.status_code}"
        if response.status_code in (401, 403):
            raise InputError(f"access was refused ({status}). Give --token-file, or --user and --password-file.")
        if response.is_redirect:
            raise InputError(f"the server redirects ({status}), perhaps to a login page. Give the API's own address.")
        try:
            reply = response.json()
        except ValueError:
            reply = None
        if not isinstance(reply, dict) or "status" not in reply:
            raise InputError(f"the answer ({status}) {NOT_PROMETHEUS}")
        if reply["status"] != "success" or "data" not in reply:
            raise InputError(f"the query failed ({status}): {self._quote(reply.get('error'))}. Check --selector.")
        if reply.get("isPartial"):
            raise InputError("the server could reach only part of its data. Try again when its storage is up.")
        self.warnings |= dict.fromkeys(map(self._quote, reply.get("warnings") or ()))
        return reply["data"]


def _extra_headers(options: LoadOptions) -> dict[str, str]:
    headers = {}
    for position, header in enumerate([options.header] if isinstance(options.header, str) else options.header, 1):
        if not (found := re.fullmatch(r"([\w-]+): *([ -~]*)", header, re.ASCII)):
            raise InputError(f"--header number {position} is not one line of the form 'Name: value'. Mend it.")
        headers[found[1].title()] = found[2].strip()
    return headers
