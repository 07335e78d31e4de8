"""Who may ask: anyone with the token or, where there is none, programs on this machine."""

import base64
import hmac
from contextlib import suppress
from urllib.parse import urlsplit

from fastapi import Request, Response
from fastapi.responses import JSONResponse

from netcartography.service.config import is_loopback


def refusal(request: Request, token: str | None) -> Response | None:
    if token is None:
        # A foreign page can point its own name at 127.0.0.1, and then read whatever answers to that name.
        with suppress(ValueError):
            if is_loopback(urlsplit(f"//{request.headers.get('host', '')}").hostname or ""):
                return None
        return JSONResponse({"detail": "Ask as localhost, or set server.token_file."}, 403)
    if hmac.compare_digest(_offered(request.headers.get("authorization", "")), token.encode()):
        return None
    detail = "Give the token as a bearer token, or as the password of any user."
    return JSONResponse({"detail": detail}, 401, {"WWW-Authenticate": 'Basic realm="netcarto"'})


def _offered(authorization: str) -> bytes:
    scheme, _, credentials = authorization.partition(" ")
    if scheme.lower() == "basic":
        with suppress(ValueError):
            return base64.b64decode(credentials).partition(b":")[2]
    return credentials.encode() if scheme.lower() == "bearer" else b""
