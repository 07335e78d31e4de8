"""Reading a topology, whatever its format."""

from dataclasses import replace
from os import PathLike
from pathlib import Path
from xml.etree import ElementTree

from netcartography.errors import InputError
from netcartography.io import sndlib
from netcartography.io.numbers import Decimal
from netcartography.io.routes import read_routes
from netcartography.io.text import format_suffix, naming, read_bytes, read_text
from netcartography.io.topology_csv import read_topology_csv
from netcartography.network import limits
from netcartography.network.topology import Topology


def read_topology(
    path: str | PathLike[str], *, routes: str | PathLike[str] | None = None, decimal: Decimal | None = None
) -> Topology:
    """Read CSV, Parquet, GML, GraphML or SNDlib. `routes` is a table of explicit paths."""
    path = Path(path)
    with naming(path):
        if path.is_file():
            limits.refuse_above(limits.TOPOLOGY_BYTES, path.stat().st_size, "bytes", "Is this the topology?")
        topology = _read(path, decimal)
        if not topology.links:
            raise InputError("the topology has no links. Give each link's source and target.")
        limits.check_topology(len(topology.nodes), len(topology.links))
    topology = replace(topology, findings=(*topology.findings, *topology.islands()), sources=(path.absolute(),))
    if routes is None:
        return topology
    with naming(routes):
        explicit = read_routes(Path(routes), topology, decimal)
    return replace(topology, routes=explicit, sources=(*topology.sources, Path(routes).absolute()))


def _read(path: Path, decimal: Decimal | None) -> Topology:
    suffix = format_suffix(path)
    if suffix == ".gml":
        from netcartography.io.graph_files import read_gml

        return read_gml(path)
    if suffix in (".graphml", ".xml"):
        return _read_xml(path)
    if suffix not in (".csv", ".parquet", ".pq") and sndlib.is_native(text := read_text(path)):
        return sndlib.topology_from_native(text)
    return read_topology_csv(path, decimal)


def _read_xml(path: Path) -> Topology:
    try:
        root = ElementTree.fromstring(read_bytes(path))
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise InputError(f"the file is not valid XML ({error}). Mend it, or export it again.") from None
    kind = root.tag.rpartition("}")[2]
    if kind == "network":
        return sndlib.topology_from_xml(root)
    if kind == "graphml":
        from netcartography.io.graph_files import topology_from_graphml

        return topology_from_graphml(root)
    raise InputError(f"the XML starts with <{kind}>, so it is neither GraphML nor SNDlib. Export one of those.")
