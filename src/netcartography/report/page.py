"""One HTML file that holds its own styles, scripts and data."""

import base64
import json
import zlib
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from plotly.offline import get_plotlyjs

from netcartography.report.packing import Json
from netcartography.units import counted, format_duration, format_rate


def render_page(template: str, data: Json, **context: object) -> str:
    """Fill a template that extends page.html. Its scripts get `data` from scripts/payload.js."""
    environment = Environment(
        loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    environment.filters |= {"counted": counted, "duration": format_duration, "rate": format_rate}
    # An import map lets the scripts stay the plain modules that a server could also send one by one.
    modules = {
        f"netcarto/{name}": "data:text/javascript;base64," + _base64(text.encode())
        for name, text in _assets("scripts").items()
    }
    return environment.get_template(template).render(
        styles="\n".join(_assets("styles").values()),
        modules=modules,
        plotly=get_plotlyjs(),
        payload=_base64(zlib.compress(json.dumps(data, allow_nan=False, separators=(",", ":")).encode(), 1)),
        **context,
    )


def _assets(folder: str) -> dict[str, str]:
    entries = sorted((files(__package__) / folder).iterdir(), key=lambda entry: entry.name)
    return {entry.name: entry.read_text(encoding="utf-8") for entry in entries if entry.name.endswith((".js", ".css"))}


def _base64(content: bytes) -> str:
    return base64.b64encode(content).decode()
