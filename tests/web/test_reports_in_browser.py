"""The HTML reports in a real browser."""

import random

import pytest
from csv_shops import read_csv_shop
from playwright.sync_api import expect
from shops import draw_job_shop, read_tables

import paretoshop

pytestmark = pytest.mark.browser

GET_POINT_POSITION_SCRIPT = """(row) => {
  const source = getModel("front")
  const hasSource = (view) => view.model.renderers?.some((renderer) => renderer.data_source === source)
  const plot = Bokeh.index.roots.find(hasSource)
  const box = plot.el.getBoundingClientRect()
  const {x_scale, y_scale} = plot.frame
  return [box.x + x_scale.compute(source.data.tardiness[row]), box.y + y_scale.compute(source.data.energy[row])]
}"""


def test_click_on_the_front_selects_that_plan(page, tmp_path):
    result = paretoshop.plan(paretoshop.random_order_book(8, 2), evaluations=50_000)
    page.goto((paretoshop.write(result, tmp_path) / "report.html").as_uri())
    page.wait_for_selector("body[data-ready]")
    page.evaluate("pageData.frontViews && setFrontView('whole')")
    page.wait_for_function("Bokeh.index.roots.every((view) => view.is_idle)")
    page.mouse.click(*page.evaluate(GET_POINT_POSITION_SCRIPT, len(result.plans) - 1))
    expect(page.locator("#chosen")).to_have_text(f"Plan {len(result.plans)}: least energy")
    assert page.evaluate("getModel('late job').data.start.length") == result.plans[-1].values["late_jobs"]


def test_simulation_report_draws_every_activity(page, tmp_path):
    result = paretoshop.simulate(read_tables(draw_job_shop(random.Random(1), 20, 3, 50)), ("ECT", "EDD"))
    page.goto((paretoshop.write(result, tmp_path) / "report.html").as_uri())
    page.wait_for_selector("body[data-ready]")
    assert page.evaluate("currentBars.start.length") == len(result.schedule)


LOG = "job,machine,start (min),end (min) / A,Saw,0,30 / A,Drill,60,80 / B,Saw,30,40 / C,Saw,45,70"
STUDY = """
command = "learn"
seeds = 2
cases = [{name = "a", shop = "paper-0.85"}]
methods = [{method = "sms-mogp"}]
settings = {population = 12, generations = 2, test_instances = 2}
scenario = {jobs = 50, warmup = 5}
"""


def write_report(kind, output_directory):
    if kind == "study":
        (study_path := output_directory.with_name("study.toml")).write_text(STUDY)
        paretoshop.study(study_path, output_directory)
        return
    shop = paretoshop.random_order_book(8, 2)
    if kind == "log":
        result = paretoshop.simulate(read_csv_shop(machines=None, settings=None, jobs=None, log=LOG), ("LWIQ", "FIFO"))
    elif kind == "compare":
        result = paretoshop.compare(shop, {"other": paretoshop.random_order_book(8, 3)}, evaluations=2000)
    elif kind == "risk":
        result = paretoshop.risk(shop, paretoshop.plan(shop, evaluations=0).pick().schedule, spread=0.2, runs=10)
    else:
        objectives = kind.removeprefix("learn ")
        result = paretoshop.learn(paretoshop.Scenario(jobs=50), objectives=objectives, population=12, generations=2)
    paretoshop.write(result, output_directory)


@pytest.mark.parametrize("kind", ["log", "compare", "risk", "learn Fmax", "learn Fmax,WTmax", "study"])
def test_every_chart_is_rendered_into_its_element(page, tmp_path, kind):
    """Only BokehJS validates the attributes of a chart, and `page` fails on its errors."""
    write_report(kind, tmp_path / "out")
    page.goto((tmp_path / "out/report.html").as_uri())
    page.wait_for_function("Bokeh.documents[0].is_idle")
    chart_count = page.locator("[data-chart]").count()
    assert page.locator("[data-chart] > .bk-Figure").count() == chart_count > 0


GET_BAR_POSITION_SCRIPT = """(row) => {
  const plot = Bokeh.index.roots.find((view) => view.model.name === "gantt")
  plot.el.scrollIntoView()
  const box = plot.el.getBoundingClientRect()
  const {x_scale, y_scale} = plot.frame
  const time = (getBarStart(row) + getBarEnd(row)) / 2
  return [box.x + x_scale.compute(time), box.y + y_scale.compute(currentBars.machine[row])]
}"""


def test_click_on_a_bar_highlights_its_job_on_all_machines(page, tmp_path):
    operations = [
        {"job": job, "step": step, "machine": machine, "time": 2}
        for job in ("x", "y")
        for step, machine in enumerate("AB", 1)
    ]
    tables = {"machines": [{"machine": "A"}, {"machine": "B"}], "jobs": [{"job": "x"}, {"job": "y"}]}
    result = paretoshop.simulate(read_tables(tables | {"operations": operations}), ("ECT", "EDD"))
    page.goto((paretoshop.write(result, tmp_path) / "report.html").as_uri())
    page.wait_for_selector("body[data-ready]")
    page.mouse.click(*page.evaluate(GET_BAR_POSITION_SCRIPT, 0))
    expect(page.locator("#job-route")).to_have_text("A → B: 0 to 4")
    assert page.evaluate("getModel('highlight').data") == {"machine": [0, 1], "start": [0, 2], "end": [2, 4]}


@pytest.fixture(scope="module")
def queue_report_uri(tmp_path_factory):
    """Jobs J1 to J60 take 1 each and are due in that order, at half of their completion."""
    jobs = [{"job": f"J{number}", "time": 1, "due": number / 2} for number in range(1, 61)]
    shop = read_tables({"machines": [{"machine": "A"}], "jobs": jobs})
    schedule = [paretoshop.Activity("A", "job", f"J{start + 1}", 1, start, start + 1) for start in range(60)]
    result = paretoshop.plan(shop, objectives="tardiness", start=schedule, evaluations=0)
    return (paretoshop.write(result, tmp_path_factory.mktemp("queue")) / "report.html").as_uri()


@pytest.fixture
def job_cells(page, queue_report_uri):
    page.goto(queue_report_uri)
    page.wait_for_selector("body[data-ready]")
    return page.locator("#orders tbody tr:not(.row-note) td:first-child")


def test_order_table_starts_with_the_latest_and_expands_to_all_with_reasons(page, job_cells):
    expect(job_cells).to_have_text([f"J{number}" for number in range(60, 30, -1)])
    page.click("#orders .pager button")
    expect(page.locator("#orders .row-note")).to_have_count(60)


def test_order_table_is_searched_and_sorted(page, job_cells):
    page.fill("#orders input[type=search]", "j5")
    page.locator("#orders").get_by_role("button", name="job").click()
    expect(job_cells).to_have_text(["J5", *(f"J{number}" for number in range(50, 60))])


def test_click_on_an_order_highlights_it_in_the_gantt_chart(page, job_cells):
    job_cells.first.click()
    expect(page.locator("#job-route")).to_have_text("A: 59 to 60")


@pytest.mark.usefixtures("job_cells")
def test_bottleneck_table_has_the_load_of_each_period(page):
    expect(page.locator("#bottlenecks tbody tr").first.locator("td")).to_have_text(
        ["A", "machine", "100%", "100%", *["100"] * 12]
    )
