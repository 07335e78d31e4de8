"""The topology, read again whenever its files change."""

from netcartography.errors import InputError
from netcartography.io.text import naming
from netcartography.io.topology import read_topology
from netcartography.network.topology import Topology
from netcartography.service.config import Config


class TopologyFile:
    def __init__(self, config: Config) -> None:
        self._config = config
        self._read = self._seen = self._contents()
        self.topology = self._parse()
        named = {router for window in config.maintenance for router in window.routers}
        if unknown := named - set(self.topology.nodes):
            raise InputError(f"A maintenance window names {min(unknown)!r}, which {config.topology} lacks. Mend it.")

    def reload(self) -> bool:
        """Whether there is a new topology. A file must look the same twice, as it may be half written."""
        before, self._seen = self._seen, self._contents()
        if self._seen == self._read or self._seen != before:
            return False
        self.topology, self._read = self._parse(), self._seen
        return True

    def _contents(self) -> list[bytes]:
        contents = []
        for path in filter(None, (self._config.topology, self._config.routes)):
            with naming(path):
                contents.append(path.read_bytes())
        return contents

    def _parse(self) -> Topology:
        config = self._config
        return read_topology(config.topology, routes=config.routes, decimal=config.loads.decimal)
