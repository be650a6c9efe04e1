"""The page in a real browser."""

import shutil
import subprocess

import openpyxl
import pytest
from plants import MACHINES, ORDERS, PlantClient
from playwright.sync_api import expect
from servers import run_server

pytestmark = pytest.mark.browser

NAMES = ["<img src=x onerror=alert(1)>", "</script><b>", "=1+1", "a&b#c?d/e", "001"]
TOKEN = "correct-token-0123456789"
OVERFLOW_SCRIPT = """[...document.querySelectorAll("td, button, select, input, code")]
  .filter((element) => element.getBoundingClientRect().right > innerWidth).map((element) => element.outerHTML)"""
DROP_SCRIPT = """(element, [name, bytes]) => {
  const dataTransfer = new DataTransfer()
  dataTransfer.items.add(new File([new Uint8Array(bytes)], name))
  element.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true, cancelable: true}))
}"""


def open_view(page, client, path):
    page.goto(str(client.base_url.join(f"/#/{path}")))


def click_link(page, name):
    page.get_by_role("link", name=name, exact=True).click()


def click_button(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def drop_file(page, name, content):
    content = content.encode() if isinstance(content, str) else content
    page.locator(".drop-zone").evaluate(DROP_SCRIPT, [name, list(content)])


def submit_run(page, button_name, **fields):
    form = page.locator("form", has=page.get_by_role("button", name=button_name, exact=True))
    for name, value in fields.items():
        form.locator(f"[name={name}]").fill(value)
    click_button(page, button_name)


def expect_status(page, status):
    expect(page.locator("#run-status")).to_have_text(status)


def choose_plan(page, name):
    page.get_by_role("row", name=f": {name}").get_by_role("button").click()
    expect(page.locator("#plan-status")).to_contain_text("Chose plan")


def release_draft(page, number):
    click_button(page, "Release this plan")
    expect(page.get_by_role("row", name="on the floor")).to_contain_text(f"Release {number}")


def download_work_lists(page, path):
    with page.expect_download() as download:
        click_link(page, "Download the work lists")
    download.value.save_as(path)
    return openpyxl.load_workbook(path)


def expect_edit(page, description):
    expect(page.locator("#plan-status")).to_contain_text(description)
    expect(page.locator("[aria-busy=true]")).to_have_count(0)


@pytest.fixture
def plant(page, client):
    """A plant whose released plan has every job on the mill. Its chart is open."""
    plant = PlantClient(client)
    plant.release(plan="least energy")
    open_view(page, client, f"plants/{plant.id}/plans/current/chart")
    expect_edit(page, "Released")
    return plant


def format_export(*rows):
    return "job,time (h),due\n" + "".join(f"{job},{hours},2027-03-{due}\n" for job, hours, due in rows)


@pytest.mark.slow
def test_three_days_with_reloads_back_and_a_server_crash(page, tmp_path):
    monday = [("x", 8, "01 12:00"), ("y", 60, "03 12:00"), ("z", 40, "03 20:00"), ("w", 40, "04 06:00")]
    with run_server(tmp_path) as (client, _):
        open_view(page, client, "")
        page.get_by_label("Name").fill("Works")
        click_button(page, "Create")
        for name, content in (("machines.csv", MACHINES), ("monday.csv", format_export(*monday))):
            drop_file(page, name, content)
            expect(page.locator(".success")).to_contain_text(name)
        click_link(page, "Downtime")
        page.get_by_label("From").fill("2027-03-01T06:00")
        page.get_by_label("Until").fill("2027-03-11T06:00")
        click_button(page, "Add")
        expect(page.get_by_role("row", name="Lathe")).to_contain_text("2027-03-11 06:00")
        click_link(page, "Today")
        submit_run(page, "Plan", now="2027-03-01T06:00", time="0.1")
        choose_plan(page, "most punctual")
        release_draft(page, 1)

        click_link(page, "Today")
        drop_file(page, "tuesday.csv", format_export(*monday[1:], ("rush", 8, "02 12:00")))
        expect(page.locator(".success")).to_have_text("tuesday.csv replaces monday.csv.")
        page.reload()
        expect(page.get_by_role("row", name="rush")).to_contain_text("new order")
        click_link(page, "Downtime")
        click_button(page, "Change")
        page.get_by_label("Until").fill("2027-03-02T06:00")
        click_button(page, "Save")
        expect(page.get_by_role("row", name="Lathe")).to_contain_text("2027-03-02 06:00")
        page.go_back()
        submit_run(page, "Re-plan", now="2027-03-02T06:00", time="2")
        expect_status(page, "Searching")
    expect(page.locator("#offline")).to_be_visible()

    with run_server(tmp_path, port=client.base_url.port):
        expect(page.locator("#offline")).to_be_hidden()
        choose_plan(page, "most punctual")
        page.get_by_label("Find an order").fill("RUSH")
        page.keyboard.press("Enter")
        page.reload()
        expect(page.locator(".selection")).to_contain_text("rush on Lathe, Tue 2027-03-02 06:00")
        release_draft(page, 2)

        click_link(page, "Today")
        submit_run(page, "Re-plan", now="2027-03-02T12:00", time="0.1")
        expect(page.locator(".question li")).to_have_text(["rush"])
        click_button(page, "Finished: leave them out")
        choose_plan(page, "most punctual")
        release_draft(page, 3)
        click_link(page, "Release 1")
        click_link(page, "Orders")
        expect(page.locator("tbody tr td:first-child")).to_have_count(len(monday))
        expect(page.get_by_role("link", name="x", exact=True)).to_be_visible()


def test_download_after_back_is_of_the_plan_on_screen(page, client, plant, tmp_path):
    run_id = plant.run("plan")["id"]
    for plan_id, status in ((1, "Plan 1"), (2, "Plan 2")):
        open_view(page, client, f"runs/{run_id}/plans/{plan_id}/chart")
        expect(page.get_by_role("heading", name=status)).to_be_visible()
    page.go_back()
    expect(page.get_by_role("heading", name="Plan 1")).to_be_visible()
    summary = dict(row[:2] for row in download_work_lists(page, tmp_path / "plan.xlsx")["summary"].values)
    assert summary["energy"] == client.get(f"/api/runs/{run_id}").json()["front"][0][1]


def test_dragged_operation_changes_the_objectives_and_can_be_undone(page, plant):
    box = page.locator("[data-job=x] rect").bounding_box()
    page.mouse.move(box["x"] + 5, box["y"] + 10)
    page.mouse.down()
    page.mouse.move(box["x"] + 5, box["y"] - 18, steps=2)
    page.mouse.up()
    expect_edit(page, "Moved x to Lathe")
    page.reload()
    expect(page.locator("[data-objective=energy] dd")).to_have_text(["52", "+32"])  # 4 × 10 + 12 × 1, from 20 × 1
    click_button(page, "Undo")
    expect(page.locator("[data-objective=energy] dd")).to_have_text(["20"])


def test_keyboard_moves_pins_and_reoptimises(page, plant):
    page.get_by_label("Find an order").fill("y")
    page.keyboard.press("Enter")
    expect(page.locator(".selection")).to_contain_text("y on Mill")
    for key, description in (("Shift+ArrowUp", "Moved y to Lathe"), ("Control+z", "Released"), ("p", "Pinned y")):
        page.keyboard.press(key)
        expect_edit(page, description)
    pinned_position = plant.get_positions()["y"]
    submit_run(page, "Re-optimise around the pins", time="0.1")
    choose_plan(page, "most punctual")
    assert plant.get_positions()["y"] == pinned_position
    assert plant.get_positions()["x"] == ("Lathe", 0)


def test_operation_is_moved_by_form_and_the_earlier_release_restored(page, plant):
    positions = plant.get_positions()
    page.locator("[data-job=z] rect").click()
    page.get_by_label("Machine", exact=True).select_option("Lathe")
    page.get_by_label("Start", exact=True).fill("3")
    click_button(page, "Move")
    expect_edit(page, "Moved z to Lathe at 3")
    release_draft(page, 2)
    click_button(page, "Restore as the draft")
    expect_edit(page, "Restored release 1")
    assert plant.get_positions() == positions


def save_edited_workbook(page, path, machine_name):
    workbook = download_work_lists(page, path)
    for machine, _, job, *_ in workbook["chosen plan"].rows:
        if job.value == "x":
            machine.value = machine_name
    workbook.save(path)
    return path


def test_dropped_workbook_is_handed_in_and_an_error_replaces_the_success(page, plant, tmp_path):
    files = plant.get()["files"]
    drop_file(page, "mine.xlsx", save_edited_workbook(page, tmp_path / "good.xlsx", "Lathe").read_bytes())
    expect_edit(page, "Handed in mine.xlsx")
    expect(page.locator(".success")).to_contain_text("times are recomputed")
    drop_file(page, "mine.xlsx", save_edited_workbook(page, tmp_path / "bad.xlsx", "Lahte").read_bytes())
    expect(page.get_by_role("alert")).to_contain_text("'Lahte'")
    expect(page.locator(".success")).to_have_count(0)
    page.reload()
    expect_edit(page, "Handed in mine.xlsx")
    assert (plant.get_positions()["x"][0], plant.get()["files"]) == ("Lathe", files)


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
def test_workbook_saved_by_libreoffice_is_handed_in_unchanged(page, client, tmp_path):
    plant = PlantClient(client, example="gear-shop")
    plant.release()
    plant.choose(plant.run("update", now="2027-03-01 11:07", still_listed="finished"))
    activities = plant.get("/plans/draft/chart")["activities"]
    open_view(page, client, f"plants/{plant.id}/plans/current/chart")
    download_work_lists(page, tmp_path / "plan.xlsx")
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "xlsx", "--outdir", "saved", "plan.xlsx"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    page.set_input_files(".drop-zone input", tmp_path / "saved/plan.xlsx")
    expect(page.locator(".success, .problems")).to_have_text("Your plan is valid.")
    assert plant.get("/plans/draft/chart")["activities"] == activities


def test_choosing_a_plan_from_before_the_new_export_warns(page, client, plant):
    run_id = plant.run("plan")["id"]
    client.put(f"{plant.path}/export/files/new.csv", content=ORDERS + "rush,1,1\n")
    open_view(page, client, f"runs/{run_id}")
    choose_plan(page, "most punctual")
    expect(page.locator(".warnings")).to_contain_text("tables or the downtime have changed")
    expect(page.get_by_label("although it is outdated")).not_to_be_checked()


def test_failed_replan_keeps_its_form(page, plant):
    click_link(page, "Today")
    submit_run(page, "Re-plan", now="1", freeze="a while", time="0")
    expect_status(page, "failed")
    expect(page.get_by_role("alert")).to_contain_text("'a while'")
    expect(page.get_by_label("Freeze")).to_have_value("a while")
    submit_run(page, "Re-plan", freeze="2")
    expect_status(page, "done")


def test_double_click_starts_one_run_which_can_be_cancelled(page, client):
    plant = PlantClient(client)
    open_view(page, client, f"plants/{plant.id}")
    page.get_by_label("Seconds").fill("3000")
    page.get_by_role("button", name="Plan", exact=True).dblclick()
    expect(page.locator(".front circle").first).to_be_attached()
    click_button(page, "Cancel")
    expect(page.get_by_role("row", name=": most punctual")).to_be_visible()
    assert [run["status"] for run in client.get("/api/runs").json() if run["plant"] == plant.id] == ["cancelled"]


def test_link_to_a_deleted_run_lists_the_runs(page, client, plant):
    page.goto(str(client.base_url.join("/#20270101-000000-00000000")))
    expect(page.get_by_role("alert")).to_contain_text("may have been deleted")
    expect(page.get_by_role("row", name="machines.csv").first).to_be_visible()


def test_sign_in_reports_a_wrong_token_and_accepts_one_in_the_address(page, tmp_path):
    with run_server(tmp_path, PARETOSHOP_TOKEN=TOKEN) as (client, _):
        open_view(page, client, "")
        page.get_by_label("token").fill("wrong")
        click_button(page, "Sign in")
        expect(page.get_by_role("alert")).to_have_text("Wrong token.")
        page.goto(str(client.base_url.join(f"/#token={TOKEN}")))
        expect(page.get_by_role("heading", name="New plant")).to_be_visible()
        assert TOKEN not in page.url + page.content()


def test_export_is_mapped_and_its_names_remain_text(page, client):
    orders = "Ordre;Minutes;Due\n" + "".join(f"{name};300;01/03/2027 08:00\n" for name in NAMES)
    plant = PlantClient(client, {"machines.csv": "machine,power\n<b>Fast,30\n", "orders.csv": orders})
    open_view(page, client, f"plants/{plant.id}/tables")
    expect(page.get_by_role("alert")).to_contain_text("no column named job")
    for label, value in (("Ordre", "job"), ("Minutes", "time")):
        page.get_by_label(label, exact=True).select_option(value)
    for name, value in (("date_order", "dmy"), ("time_unit", "minutes")):
        page.select_option(f"[name={name}]", value)
    expect(page.locator(".notes")).to_contain_text("Read 5 jobs")
    page.reload()
    expect(page.get_by_label("Ordre", exact=True)).to_have_value("job")
    plant.choose(plant.run("plan"))
    open_view(page, client, f"plants/{plant.id}/plans/current/orders")
    expect(page.locator("tbody a")).to_have_count(len(NAMES))
    assert sorted(page.locator("tbody a").all_text_contents()) == sorted(NAMES)
    click_link(page, NAMES[3])
    expect(page.locator(".selection")).to_contain_text(f"{NAMES[3]} on <b>Fast")


def test_quote_comparison_and_risk_are_answered(page, plant):
    questions = (
        ("Quote", "job,time\nnew,6", "Quote", {}, "Quotes", "new"),
        ("Compare", "machine,speed\nMill,4", "Compare", {"time": "0.3"}, "Effects", "variant"),
        ("Risk", None, "Assess the risk", {"runs": "10"}, "Orders that can be late", "y"),
    )
    for view, rows, button_name, fields, title, expected_text in questions:
        click_link(page, view)
        if rows:
            page.get_by_text("Type or paste rows").click()
            page.get_by_label("Rows, with a header").fill(rows)
            click_button(page, "Add the rows")
            expect(page.locator(".chips li")).to_have_count(1)
        submit_run(page, button_name, **fields)
        expect(page.get_by_role("region", name=title, exact=True).locator("tbody")).to_contain_text(expected_text)


@pytest.mark.slow
def test_learned_rules_are_downloaded_and_dispatch_with_a_withdrawn_event(page, client):
    page.set_viewport_size({"width": 375, "height": 700})
    open_view(page, client, "")
    page.click("[data-example=machining-shop]")
    click_link(page, "Learn")
    submit_run(page, "Learn rules", time="1")
    expect(page.locator(".answer p").first).to_contain_text("Use ")
    with page.expect_download() as download:
        page.get_by_role("link", name="Python").first.click()
    assert "def " in download.value.path().read_text()
    assert page.evaluate(OVERFLOW_SCRIPT) == []
    page.get_by_role("button", name="Start a dispatcher").first.click()
    page.wait_for_url("**/dispatchers/*")
    events_path = f"/api/dispatchers/{page.url.rpartition('/')[2]}/events"
    for job, time in (("first", "2027-03-01 08:00"), ("mistake", "2027-10-01 08:00")):
        event = {"event": "release", "job": job, "time": time, "steps": [{"Lathe 1": 5}], "family": "steel"}
        client.post(events_path, json=event).raise_for_status()
    machine_row = page.locator("tr", has_text="Lathe 1").first
    expect(machine_row).to_contain_text("first, mistake")
    click_button(page, "Withdraw event 2")
    expect(machine_row).not_to_contain_text("mistake")
    assert client.post(events_path, json={"event": "arrive", "job": "first", "time": "2027-03-01 08:05"}).is_success


@pytest.mark.slow
def test_the_plan_form_offers_the_learned_rules_of_the_plant(page, client):
    open_view(page, client, "")
    page.click("[data-example=press-shop]")
    click_link(page, "Learn")
    submit_run(page, "Learn rules", time="1")
    expect_status(page, "done")
    learn_run_id = page.url.rpartition("/")[2]
    click_link(page, "Today")
    page.get_by_label("Start from rules").select_option(learn_run_id)
    submit_run(page, "Plan", time="0")
    expect_status(page, "done")
    assert client.get(f"/api/runs/{page.url.rpartition('/')[2]}").json()["request"]["rules"] == learn_run_id


def test_nothing_is_cut_off_on_a_phone(page, client, plant):
    page.set_viewport_size({"width": 375, "height": 700})
    views = {"plans/current/orders": "Mill", "today": "No order or machine", "history": "Delete", "tables": "3 rows"}
    for view, last_text in views.items():
        open_view(page, client, f"plants/{plant.id}/{view}")
        expect(page.locator("td, p, legend", has_text=last_text).first).to_be_visible()
        assert page.evaluate(OVERFLOW_SCRIPT) == []
