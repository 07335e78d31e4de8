"""One HTML file that holds its own styles, scripts and data."""

import base64
import json
import re
import zlib
from datetime import datetime
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from plotly.offline import get_plotlyjs

from netcartography.report.packing import Json
from netcartography.units import counted, format_duration, format_rate


def render_page(template: str, data: Json, **context: object) -> str:
    """Fill a template that extends page.html. The scripts named in its `script` block get `data` from payload.js."""
    environment = Environment(
        loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    environment.filters |= {"counted": counted, "duration": format_duration, "moment": _moment, "rate": format_rate}
    return environment.get_template(template).render(
        styles="\n".join(_assets("styles").values()),
        import_map=_import_map,
        plotly=get_plotlyjs(),
        payload=payload(data),
        **context,
    )


def payload(data: Json) -> str:
    """As payload.js reads it."""
    return _base64(zlib.compress(json.dumps(data, allow_nan=False, separators=(",", ":")).encode(), 1))


def _moment(time: datetime, year: bool = False) -> str:
    """As format.js writes it."""
    return f"{time:%a} {time.day} {time:%b}{f' {time.year}' * year} {time:%H:%M}"


def _import_map(entries: list[str]) -> dict[str, str]:
    """These scripts and all that they import. They stay the plain modules that a server could also send one by one."""
    scripts, needed = _assets("scripts"), list(map(str, entries))
    for name in needed:
        needed += sorted(set(re.findall(r'"netcarto/([\w.-]+)"', scripts[name])) - set(needed))
    return {f"netcarto/{name}": "data:text/javascript;base64," + _base64(scripts[name].encode()) for name in needed}


def _assets(folder: str) -> dict[str, str]:
    entries = sorted((files(__package__) / folder).iterdir(), key=lambda entry: entry.name)
    return {entry.name: entry.read_text(encoding="utf-8") for entry in entries if entry.name.endswith((".js", ".css"))}


def _base64(content: bytes) -> str:
    return base64.b64encode(content).decode()
