"""Every page's Python examples run, its commands parse, and its links lead somewhere."""

import builtins
import re
import shlex
import symtable

import numpy as np
import pandas as pd
import pytest

import netcartography as nc
from benchmarks.cascade_scenes import steady_scene
from benchmarks.delay_scenes import queueing
from netcartography.cli import build_app
from tests.docs.markdown import PAGES, README, examples, prose

LIBRARY = README.parent / "docs" / "python.md"
# What the pages take to be the reader's own.
GIVEN_NAMES = "nc", "topology", "loads", "data", "routing"
GIVEN_FILES = {"topology.csv", "loads.csv", "probes.csv", "events.csv"}
READ = re.compile(r'(?:read_\w+|track_influence|find_outliers)\(\s*"([^"]+)"')


def pages_with(text):
    chosen = [page for page in PAGES if text in page.read_text(encoding="utf-8")]
    return pytest.mark.parametrize("page", chosen, ids=lambda page: page.stem)


def names_in(code):
    """Those that it uses, and those that it defines."""
    scopes = [top := symtable.symtable(code, "example", "exec")]
    for scope in scopes:
        scopes += scope.get_children()
    used = {name.get_name() for scope in scopes for name in scope.get_symbols() if name.is_global()}
    return used, {name.get_name() for name in top.get_symbols() if name.is_assigned() or name.is_imported()}


def self_contained(page):
    """The examples that need only what is given, and what those before them define. The library's page is run whole."""
    known, chosen = {*dir(builtins), *GIVEN_NAMES}, []
    for code in examples(page, "python"):
        used, made = names_in(code)
        if page == LIBRARY or (used <= known | made and set(READ.findall(code)) <= GIVEN_FILES):
            known |= made
            chosen.append(code)
    return chosen


@pytest.fixture
def given(files, loads):
    topology, random = nc.read_topology("topology.csv"), np.random.default_rng(0)
    delays = queueing(topology, 40)
    delays.probes(delays.sample(0.5)).to_csv("probes.csv", index=False)
    events = steady_scene("random", 12, random).events(random.uniform(0, 3000, 60), random)
    events.assign(time=loads.index[0] + pd.to_timedelta(events["time"], "min")).to_csv("events.csv", index=False)
    values = nc, topology, loads.copy(), loads.to_numpy(), nc.build_routing(topology, list(loads)).matrix
    return dict(zip(GIVEN_NAMES, values, strict=True))


@pytest.mark.parametrize("page", list(filter(self_contained, PAGES[1:])), ids=lambda page: page.stem)
def test_python_examples_run(page, given):
    names = {} if page == LIBRARY else given
    for code in self_contained(page):
        exec(compile(code, page.name, "exec"), names)


@pages_with("\nnetcarto ")
def test_commands_parse(page, files):
    lines = "".join(examples(page, "sh")).replace("\\\n", " ").splitlines()
    commands = [shlex.split(line.split(" > ")[0], comments=True) for line in lines if line.startswith("netcarto ")]
    assert commands
    for _, name, *options in commands:
        function, *_ = build_app().parse_args([name, *options], exit_on_error=False, print_error=False)
        assert function.__name__ == name


def anchors(page):
    headings = re.findall(r"^#+ (.*)$", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pages_with("](")
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / name if name else page
        assert target.exists() and (not anchor or anchor in anchors(target)), f"{name}#{anchor}"


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in prose(README)] == []
