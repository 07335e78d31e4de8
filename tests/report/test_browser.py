"""The report in a real browser."""

from dataclasses import replace

import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright

import netcartography as nc
from benchmarks.delay_scenes import queueing, steady_mesh

SURGE = "Traffic from </script> to =1+1 rose by 1.6 Gb/s"


@pytest.fixture(scope="module")
def visit(program, tmp_path_factory):
    """Open a page. Any error, dialog or request that it makes goes in its `complaints`."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium"))

        def open_page(html, drawn=".counter-chart"):
            file = tmp_path_factory.mktemp("page") / "report.html"
            file.write_text(html, encoding="utf-8")
            page = browser.new_page(viewport={"width": 1366, "height": 768}, timezone_id="Asia/Kolkata")
            page.complaints = []
            page.on("pageerror", lambda error: page.complaints.append(error.message))
            page.on("console", lambda message: message.type == "error" and page.complaints.append(message.text))
            page.on("dialog", lambda dialog: (page.complaints.append(dialog.message), dialog.dismiss()))
            own = (file.as_uri(), "data:", "blob:")
            page.on("request", lambda request: request.url.startswith(own) or page.complaints.append(request.url))
            page.goto(file.as_uri())
            page.wait_for_selector(f"{drawn} .main-svg")
            return page

        yield open_page


@pytest.fixture(scope="module")
def opened(visit, scene):
    return visit(scene.html())


@pytest.fixture
def page(opened):
    opened.evaluate("scrollTo(0, 0)")
    yield opened
    assert opened.complaints == []


def links(page, state):
    return set(page.locator(f".link.{state}").evaluate_all("links => links.map(link => link.dataset.link)"))


def link(page, name):
    return page.locator(f'[data-link="{name}"]')


def tooltip(page, name):
    link(page, name).dispatch_event("pointermove")
    return page.locator(".tooltip > *").all_inner_texts()


def go_to(page, sample):
    page.get_by_label("Time", exact=True).fill(str(sample))


def choose(page, kind):
    page.locator(f".incident[data-kind={kind}]").click()


def test_the_first_screen_says_what_happened_and_opens_the_most_urgent_incident(page):
    expect(page.locator("h1")).to_have_text("3 incidents in 2 days, 1 in the last 24 h")
    expect(page.locator("#age")).to_contain_text("days ago")
    expect(page.locator(".incident-detail h3")).to_contain_text("went down")
    for part in (".map", ".track", ".incident-list", ".evidence"):
        expect(page.locator(part)).to_be_in_viewport(ratio=0.99)


def test_choosing_an_incident_lights_its_path_moves_the_time_and_plots_the_evidence(page, scene):
    choose(page, "flow")
    assert links(page, "lit") == {"</script>-><b>x</b>", "<b>x</b>->=1+1"}
    assert 100 <= int(page.get_by_label("Time", exact=True).input_value()) <= 109
    assert page.locator(".incident-detail dd").all_inner_texts() == ["+1.6 Gb/s", "600 GB", "50 min", "80%"]
    expected, read = page.locator(".evidence .chart").first.evaluate("chart => chart.data")
    rows = pd.to_datetime(read["x"], utc=True)
    counter = "</script>-><b>x</b>"
    assert read["y"] == pytest.approx(scene.filled.loads.loc[rows, counter].tolist(), rel=1e-3)
    assert expected["y"] == pytest.approx(scene.detection.expected.loc[rows, counter].tolist(), rel=1e-3)
    assert max(read["y"]) - max(expected["y"]) == pytest.approx(1.6e9, rel=0.01)

    page.locator(".alternatives button").hover()
    assert links(page, "lit") == {"<img src=x onerror=alert(1)>&amp;->007", "007-></script>"}
    page.keyboard.press("Escape")
    assert links(page, "lit") == set()
    expect(page.locator("#detail .rank").first).to_contain_text("2 Gb/s · 100%")


def test_only_the_failed_one_of_two_parallel_circuits_is_down_and_only_then(page):
    choose(page, "link_down")
    assert links(page, "down") == links(page, "lit") == {"=1+1->NA#2", "NA->=1+1#2"}
    assert len({link(page, f"=1+1->NA#{n}").locator(".arrow").get_attribute("d") for n in (1, 2)}) == 2
    for sample, crosses in ((199, 0), (200, 1), (219, 1), (220, 0)):
        go_to(page, sample)
        expect(page.locator(".crosses g")).to_have_count(crosses)
    expect(page.locator("#network .clock")).to_have_text("Mon 3 Mar 18:20 UTC")


def test_colour_follows_utilisation_in_each_direction(page):
    def colour(name):
        return link(page, name).evaluate("link => link.style.color")

    go_to(page, 105)
    assert colour("</script>-><b>x</b>") == "rgb(212, 42, 42)"
    assert colour("<b>x</b>-></script>") == "rgb(87, 160, 212)"
    assert colour("007-><img src=x onerror=alert(1)>&amp;") == "rgb(169, 179, 192)"
    page.get_by_label("Colour links by").select_option("Load")
    assert colour("007-><img src=x onerror=alert(1)>&amp;") != "rgb(169, 179, 192)"
    page.get_by_label("Colour links by").select_option("Utilisation")


def test_estimates_are_never_shown_as_measurements(page):
    go_to(page, 399)
    assert links(page, "estimated") == set()
    assert tooltip(page, "007->NA") == ["007->NA", "500 Mb/s, 25% of 2 Gb/s", "Measured"]
    go_to(page, 402)
    assert links(page, "estimated") == {"007->NA"}
    assert tooltip(page, "007->NA")[2:] == ["Estimated: no reading", "90% range 449 Mb/s to 599 Mb/s"]
    choose(page, "bad_counter")
    assert "Estimated: the counter misread" in tooltip(page, "NA->007")
    assert max(page.locator(".evidence .chart").evaluate("chart => chart.data[1].y")) > 3e9


def test_the_heat_map_tells_measured_estimated_and_down_apart(page):
    page.locator(".heat").scroll_into_view_if_needed()
    page.get_by_label("Filter links").fill("NA")
    expect(page.locator(".heat .ytick")).to_have_count(6)
    rows = page.locator(".heat").evaluate("heat => heat.data[0].z")
    ticks = sorted(page.locator(".heat .ytick").all(), key=lambda tick: tick.bounding_box()["y"])
    names = [tick.text_content() for tick in ticks]
    kinds = {name: {int(cell // 2) for cell in row} for name, row in zip(names, rows, strict=True)}
    assert (kinds["=1+1->NA#1"], kinds["007->NA"], kinds["=1+1->NA#2"]) == ({0}, {0, 1}, {0, 2})

    cells = page.locator(".heat .nsewdrag")
    cells.scroll_into_view_if_needed()
    box = cells.bounding_box()
    page.mouse.move(
        box["x"] + box["width"] * 210 / 576, box["y"] + (names.index("=1+1->NA#2") + 0.5) * box["height"] / 6
    )
    expect(page.locator(".tooltip")).to_contain_text("Down")
    page.mouse.down()
    page.mouse.up()
    expect(page.locator(".counter-name")).to_have_text("=1+1->NA#2")
    assert len(links(page, "down")) == 2
    page.get_by_label("Filter links").fill("")


def test_the_list_sorts_and_filters(page):
    def kinds():
        return page.locator(".incident").evaluate_all("rows => rows.map(row => row.dataset.kind)")

    assert kinds() == ["link_down", "flow", "bad_counter"]
    page.get_by_label("Order").select_option("Largest")
    assert kinds() == ["bad_counter", "flow", "link_down"]
    page.get_by_label("Incidents to show").select_option("Last 24 h")
    assert kinds() == ["bad_counter"]
    page.get_by_label("Incidents to show").select_option("All")
    page.get_by_label("Filter incidents").fill("<B>")
    assert kinds() == ["flow"]
    page.get_by_label("Filter incidents").fill("")


def test_the_map_zooms_and_returns_to_show_a_chosen_incident(page):
    def named():
        return set(page.locator(".labels text").all_text_contents())

    page.keyboard.press("Escape")
    for _ in range(5):
        page.get_by_label("Zoom in").click()
    assert "=1+1" not in named()
    choose(page, "link_down")
    assert {"=1+1", "NA"} <= named()


def test_play_runs_to_the_end_and_stops(page):
    go_to(page, 572)
    page.get_by_label("Play").click()
    expect(page.locator("#network .clock")).to_have_text("Tue 4 Mar 23:55 UTC")
    expect(page.get_by_label("Play")).to_have_attribute("aria-pressed", "false")


def test_names_stay_text_everywhere(page, scene):
    names = {"</script>", "<b>x</b>", "=1+1", "NA", "007"}
    choose(page, "flow")
    expect(page.locator(".incident-detail h3")).to_have_text(SURGE)
    assert names <= set(page.locator(".labels text").all_text_contents())
    page.locator(".matrix").scroll_into_view_if_needed()
    expect(page.locator(".matrix .xtick")).to_have_count(6)
    assert names <= set(page.locator(".matrix .xtick").all_text_contents())
    assert page.locator("#findings td").all_inner_texts()[1:] == [
        scene.findings[0].subject,
        "Counter </script> is odd.",
    ]
    expect(page.locator("img, tspan[style*=bold]")).to_have_count(0)


def test_stopped_data_is_the_headline_on_the_barest_network(visit, calm):
    scene = calm(nc.Topology.from_links([("A", "B")]), pd.date_range("2025-03-03", periods=48, freq="1h", tz="UTC"))
    scene.observations.values[40:] = scene.filled.loads.iloc[40:] = float("nan")
    page = visit(replace(scene, filled=replace(scene.filled, measured=scene.filled.loads.notna())).html())
    expect(page.locator(".alarm h1")).to_have_text("The data stopped at 16:00 UTC on Tue 4 Mar")
    assert links(page, "unknown") == {"A->B", "B->A"}
    page.locator(".matrix").scroll_into_view_if_needed()
    expect(page.locator(".flows .rank")).to_have_count(2)
    assert page.complaints == []


@pytest.fixture(scope="module")
def delay_map(scene):
    """The link from </script> to <b>x</b> is 40 ms slower in steps 30 to 49."""
    slowed = queueing(scene.observations.routing.topology, 80).slowed(0, slice(30, 50), 40)
    return nc.map_delays(slowed.probes(slowed.sample(0.4)), slowed.paths.topology)


def test_the_delay_map_lights_the_slow_link_and_marks_the_probed_cells(visit, delay_map):
    page = visit(delay_map.report, ".delay-heat")
    expect(page.locator("h1")).to_contain_text("ms on </script>-><b>x</b>")
    assert links(page, "lit") == {"</script>-><b>x</b>"}
    blue = page.locator(".delay-heat").evaluate("heat => heat.data[0].z.flat().filter(code => code <= 1).length")
    assert blue == delay_map.delays.measured.sum()
    page.locator(".delay-events button").first.click()
    crossing = delay_map.rounds.paths.routes.matrix[:, [0]].nnz
    expect(page.locator("#delay-paths .heat-keys")).to_contain_text(f"{crossing} of {crossing} that cross")
    page.locator(".delay-heat .nsewdrag").hover(force=True)
    expect(page.locator(".tooltip")).to_contain_text(" ms")
    assert page.complaints == []


def test_the_traffic_report_can_hold_the_delay_map(visit, scene, delay_map):
    page = visit(scene.html(delays=delay_map), ".delay-heat")
    expect(page.locator("#delay-links .link.lit")).to_have_count(1)
    expect(page.locator("#incidents .incident")).to_have_count(3)
    assert page.complaints == []


def test_a_mesh_has_no_network_map_and_carries_no_script_of_the_traffic_report(visit, scene):
    mesh = steady_mesh(5, 10)
    report = nc.map_delays(mesh.probes(mesh.sample(0.5))).report
    page = visit(report, ".delay-heat")
    expect(page.locator(".map")).to_have_count(0)
    assert page.complaints == []
    assert "netcarto/traffic.js" not in report
    assert "netcarto/delays.js" not in scene.html()
