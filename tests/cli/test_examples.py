import openpyxl
import pytest

import paretoshop


@pytest.mark.slow
def test_demo_learns_rules_and_writes_valid_plans(run_command, read_records):
    run_command("demo --out demo")
    assert read_records("demo/learn/front.csv")[0]["routing"]
    assert len(read_records("demo/plan/front.csv")) > 5
    shop = "demo/gear-shop"
    assert "plans are valid" in run_command(f"check {shop}/plant {shop}/monday.csv --schedule demo/plan/results.xlsx")
    sources = f"{shop}/plant {shop}/tuesday.csv {shop}/breakdown.csv"
    assert "plans are valid" in run_command(f"check {sources} --schedule demo/replan")


@pytest.mark.parametrize(("name", "sources"), [("gear-shop", ["plant", "monday.csv"]), ("moulding-plant", ["."])])
def test_generated_example_equals_the_bundled_one(run_command, tmp_path, name, sources):
    run_command(f"generate {name} --out copy")
    copy = paretoshop.read(*(tmp_path / "copy" / source for source in sources))
    assert copy.digest() == paretoshop.read(name).digest()


def test_generated_template_explains_its_columns(run_command, tmp_path):
    run_command("generate template --out template.xlsx")
    assert "Blank: never late" in openpyxl.load_workbook(tmp_path / "template.xlsx")["jobs"]["C1"].comment.text


def test_generate_does_not_overwrite_a_file(run_command):
    assert "exists already" in run_command("generate orders --out orders.xlsx", exit_code=2)


def test_generate_writes_a_routed_shop(run_command, tmp_path):
    run_command("generate routed --jobs 4 --machines 6 --steps 3 --features setups,shifts --out routed.json")
    assert repr(paretoshop.read(tmp_path / "routed.json")) == "4 jobs with 12 steps on 6 machines, with shifts, setups"


def test_generate_rejects_routed_options_for_orders(run_command):
    assert "are for routed" in run_command("generate orders --steps 3 --out orders.json", exit_code=2)
