"""Add a sample of today's state format to tests/service/frozen: `python -m tests.service.freeze`.

The service is stopped while a surge from A to D is firing, after one from E to B has resolved. The archive also holds
its inputs, which run on past that moment.
"""

import tempfile
import zipfile
from pathlib import Path

import numpy as np

from benchmarks.delay_scenes import queueing
from netcartography.service.store import DATABASE, FORMAT
from tests.detection.scenes import GB, RING, calm
from tests.service.rig import Inbox, Rig, listening

FROZEN = Path(__file__).parent / "frozen"
FOUNDED, STOPPED = 45, 82  # rows of the loads
PROBES = '[probes]\nsource = "probes.csv"\n'


def freeze(folder, address):
    loads = calm(100).add("E->B", 50, np.full(4, 2 * GB)).add("A->D", 80, np.full(5, 2 * GB)).polled().round()
    loads.to_csv(folder / "loads.csv")
    delays = queueing(RING, len(loads))
    probes = delays.probes(delays.sample(0.3))
    probes.assign(time=probes["time"] + (loads.index[0] - delays.time[0])).to_csv(folder / "probes.csv", index=False)
    with Rig(folder, loads, FOUNDED, "", f'{PROBES}[alerts.webhook]\nurl = "http://{address}"') as service:
        service.run(STOPPED - FOUNDED).service.delays.poll()
    with zipfile.ZipFile(FROZEN / f"format-{FORMAT}.zip", "x", zipfile.ZIP_LZMA) as archive:
        for name in ("loads.csv", "probes.csv", f"state/{DATABASE}"):
            archive.write(folder / name, name)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, listening(Inbox()) as receiver:
        freeze(Path(scratch), receiver)
