"""`netcarto watch`."""

import logging
from contextlib import suppress
from pathlib import Path

from netcartography.cli.output import printable
from netcartography.errors import InputError
from netcartography.extras import require_extra


def watch(config: Path | None = None, /, *, check: bool = False, demo: bool = False, port: int = 9810) -> None:
    """Follow the counters as they arrive, raise alerts, and serve a live map.

    Parameters
    ----------
    config
        The TOML file.
    check
        Try the config and its source, and stop.
    demo
        Run on simulated traffic, with a fast clock and no config.
    port
        The demo's port.
    """
    if demo == (config is not None) or (demo and check):
        raise InputError("Give a config file, as in `netcarto watch watch.toml`, or --demo alone.")
    require_extra("service", "`netcarto watch`")
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("netcarto").setLevel(logging.INFO)
    # urllib3 warns with the address that it could not reach, and a webhook's address is often its secret.
    logging.getLogger("urllib3").setLevel(logging.ERROR)
    with suppress(KeyboardInterrupt):
        if config is None:
            from netcartography.service.demo import serve_demo

            serve_demo(port)
        else:
            _from_config(config, check)


def _from_config(path: Path, check: bool) -> None:
    from netcartography.service.config import read_config
    from netcartography.service.feeds import loads_feed
    from netcartography.service.rehearsal import rehearse
    from netcartography.service.serve import serve

    config = read_config(path)
    if check:
        for line in rehearse(config, loads_feed(config, strict=True)):
            print(printable(line))
    else:
        serve(config, loads_feed(config))
