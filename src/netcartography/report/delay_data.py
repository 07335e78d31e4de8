"""What the page needs of a delay map, cut down until it fits."""

import numpy as np

from netcartography.analysis.delays.mapping import DelayMap
from netcartography.methods.delays.rises import usual_delays
from netcartography.numerics.arrays import Ints
from netcartography.report.network_data import network_data
from netcartography.report.packing import Json, as_bytes, number, pack_series, peak_rows, pool_width

MOST_CELLS, MOST_PATHS, MOST_FRAMES, MOST_EVENTS = 600_000, 2_000, 1_200, 200
MEASURED, ESTIMATED, LOST = range(3)


def delay_data(found: DelayMap) -> Json:
    """A frame holds its highest sample, with that sample's own state and range."""
    rounds, shown = found.rounds, _shown_paths(found)
    links = rounds.paths.routes.links if rounds.paths.routes else 0
    width = pool_width(len(rounds.time), min(MOST_CELLS // max(len(shown), links), MOST_FRAMES), rounds.log.interval)
    states = np.full(found.estimate.delay.shape, ESTIMATED, np.uint8)
    states[rounds.lost.step, rounds.lost.path], states[rounds.log.step, rounds.log.path] = LOST, MEASURED
    rows = peak_rows(found.estimate.delay[:, shown], width)
    delay, low, high = (part[rows, shown] for part in vars(found.estimate).values())
    starts = rounds.time.asi8[::width] / 1000
    return {
        "times": [*starts.tolist(), rounds.time.asi8[-1] / 1000 + 1000 * rounds.log.interval],
        "width": width,
        "paths": [rounds.paths.name(path) for path in shown],
        "total": len(rounds.paths),
        "values": pack_series(delay, "u2"),
        "below": pack_series(delay - low, "u1"),
        "above": pack_series(high - delay, "u1"),
        "states": as_bytes(states[rows, shown].T, "u1"),
        "links": _link_data(found, shown, width) if found.links else None,
    }


def _shown_paths(found: DelayMap) -> Ints:
    """Those whose delay rose furthest above its mean, in that order."""
    delay = found.estimate.delay
    known = np.maximum(np.isfinite(delay).sum(axis=0), 1)
    rise = np.fmax.reduce(delay, axis=0, initial=0) - np.nansum(delay, axis=0) / known
    return np.argsort(-rise, kind="stable")[:MOST_PATHS]


def _link_data(found: DelayMap, shown: Ints, width: int) -> Json:
    paths, links = found.rounds.paths, found.links
    assert links and paths.topology and paths.routes
    usual, matrix = usual_delays(links.delay), paths.routes.matrix
    rise = np.take_along_axis(links.delay, peak_rows(links.delay, width), axis=0) - usual
    crossing = matrix[shown].tocsc()
    return {
        "network": network_data(paths.topology, []),
        "usual": as_bytes(usual, "f4"),
        "rises": pack_series(rise, "u1"),
        "probed": as_bytes(matrix[np.unique(found.rounds.log.path)].sum(axis=0) > 0, "u1"),
        "paths": [part.tolist() for part in np.split(crossing.indices, crossing.indptr[1:-1])],
        "events": [
            {
                "kind": event.kind,
                "headline": event.headline,
                "links": event.links,
                "frames": [step // width for step in (event.steps[0], event.peak, event.steps[-1])],
                "times": (found.rounds.time.asi8[[event.steps[0], event.steps[-1]]] / 1000).tolist(),
                "rise": number(event.rise_ms),
                "probes": event.probes,
            }
            for event in found.events[:MOST_EVENTS]
        ],
    }
