"""The README and the first-hour guides, followed as they are written. Only addresses and paths are replaced."""

import json
import re
import shutil
import sqlite3
import sys
from contextlib import closing

import pandas as pd

from tests.docs.markdown import CHECKOUT, README, blocks, examples, prose
from tests.docs.surge import assert_surge_reported
from tests.io.exports import load_history, serving, snmp_series, write_librenms

# In place of the `mysql` client: the guide's query, run by SQLite and printed as with -B.
MYSQL = """#!{python}
import sqlite3, sys
rows = sqlite3.connect(sys.argv[1]).execute(sys.argv[sys.argv.index("-e") + 1])
for row in [[column[0] for column in rows.description], *rows]:
    print(*row, sep="\\t")
"""


def fill_in_weights(path, topology):
    """The one step that is left to the reader. It fails if the draft has a link too many or too few."""
    draft = pd.read_csv(path)
    links = draft.dropna(subset="target")[["source", "target"]].map(lambda name: name.removesuffix(".example.net"))
    weights = {frozenset((link.source, link.target)): link.weight for link in topology.links}
    assert set(map(frozenset, links.to_numpy())) == set(weights)
    draft.assign(weight=links.apply(lambda ends: weights[frozenset(ends)], axis=1)).to_csv(path, index=False)


def follow(guide, folder, shell, topology, place, actual):
    """Run the shell examples and save the config files, in order. Gives all that was printed."""
    printed = ""
    for language, code in blocks(CHECKOUT / "docs" / guide):
        code = code.replace(place, str(actual))
        if language == "sh":
            printed += shell(code)
        else:
            (folder / {"toml": "watch.toml", "yaml": "scraping.yml"}[language]).write_text(code)
        if "draft_topology.csv" in code:
            fill_in_weights(folder / "topology.csv", topology)
    return printed


def test_the_readme(program, files, shell, loads, capsys):
    making, analysing = examples(README, "sh")
    planned = shell(making.replace("make ", f"{program('make')} --dry-run -C {CHECKOUT} "))
    assert "netcarto demo --out demo" in planned and "pytest" in planned
    shell(analysing)
    assert_surge_reported(files / "today", loads)
    shutil.rmtree(files / "today")
    [script] = examples(README, "python")
    exec(script, {})
    assert_surge_reported(files / "today", loads)
    assert "flow" in capsys.readouterr().out
    shell(re.search(r"`(netcarto simulate .*?)`", prose(README))[1])
    assert len(pd.read_csv(files / "week" / "loads.csv")) == 7 * 288


def test_the_first_hour_with_prometheus(program, tmp_path, shell, topology, ports, recent):
    load_history(program("promtool"), tmp_path, snmp_series(ports, "snmp"))
    with serving(program("prometheus"), tmp_path) as address:
        printed = follow("prometheus.md", tmp_path, shell, topology, "prometheus:9090", address)
    assert "error" not in set(pd.read_csv(tmp_path / "checked" / "findings.csv")["severity"])
    assert_surge_reported(tmp_path / "week", recent)
    assert f"Loads: {len(topology.labels)} counters" in printed
    shutil.copy(CHECKOUT / "deploy" / "netcarto-rules.yml", tmp_path)
    assert "4 rules found" in shell("promtool check config scraping.yml")


def test_the_first_hour_with_librenms(program, tmp_path, shell, topology, ports, recent):
    rrds, listing = write_librenms(program("rrdtool"), tmp_path / "server", ports)
    listed = pd.read_csv(listing, sep="\t").assign(device_id=lambda table: table["hostname"].factorize()[0], deleted=0)
    with closing(sqlite3.connect(tmp_path / "librenms")) as database:
        listed[["device_id", "hostname"]].drop_duplicates().to_sql("devices", database, index=False)
        listed.drop(columns="hostname").to_sql("ports", database, index=False)
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin" / "mysql").write_text(MYSQL.format(python=sys.executable))
    (tmp_path / "bin" / "mysql").chmod(0o755)
    follow("librenms.md", tmp_path, shell, topology, "/opt/librenms/rrd", rrds)
    assert_surge_reported(tmp_path / "week", recent)
    assert json.loads((tmp_path / "summary.json").read_text())["status"] == "attention"
