"""The examples, links and reference tables in the docs match the code."""

import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

import paretoshop
from paretoshop.rules import classic
from paretoshop.simulation.language import get_terminal_descriptions

ROOT = Path(__file__).parents[1]


def read_page(path):
    return (ROOT / path).read_text(encoding="utf-8")


def list_anchors(path):
    titles = re.findall(r"^#+ (.*)", read_page(path), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["analysis", "api", "commitments", "extending", "instances", "live"])
def test_python_examples_run(name, tmp_path):
    blocks = re.findall(r"```python\n(.*?)```", read_page(f"docs/{name}.md"), re.DOTALL)
    assert blocks
    (tmp_path / "example.py").write_text("\n".join(blocks), encoding="utf-8")
    process = subprocess.run([sys.executable, "example.py"], cwd=tmp_path, capture_output=True, text=True)
    assert process.returncode == 0, process.stderr


@pytest.mark.slow
@pytest.mark.parametrize("name", ["planner", "researcher"])
def test_tutorial_runs(name, tmp_path):
    text = read_page(f"docs/{name}-tutorial.md")
    for file_name, content in re.findall(r"^`([\w./]+)`\n\n```\w+\n(.*?)```", text, re.DOTALL | re.MULTILINE):
        (tmp_path / file_name).parent.mkdir(exist_ok=True)
        (tmp_path / file_name).write_text(content, encoding="utf-8")
    script = "".join(re.findall(r"```sh\n(.*?)```", text, re.DOTALL))
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    process = subprocess.run(["sh", "-ec", script], cwd=tmp_path, capture_output=True, text=True, env=environment)
    assert process.returncode == 0, process.stderr
    assert list(tmp_path.glob("*/report.html"))


def test_every_relative_link_resolves():
    for path in (ROOT / "README.md", *(ROOT / "docs").glob("*.md")):
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", read_page(path)):
            target_path = path.parent / target if target else path
            assert target_path.exists(), (path, target)
            assert not anchor or anchor in list_anchors(target_path), (path, anchor)


def test_api_reference_is_up_to_date():
    script = "docs/generate_api_reference.py"
    expected = runpy.run_path(str(ROOT / script))["render_page"]()
    assert read_page("docs/api-reference.md").splitlines() == expected.splitlines(), f"run python {script}"


def test_api_reference_has_every_public_name():
    documented_names = re.findall(r"^### (\w+)", read_page("docs/api-reference.md"), re.MULTILINE)
    assert set(paretoshop.__all__) - set(documented_names) == set()


def test_every_terminal_is_documented():
    text = read_page("docs/dispatching.md")
    rows = [f"| `{name}` | {description} |" for name, description in get_terminal_descriptions().items()]
    assert [row for row in rows if row not in text] == []


def test_every_classic_rule_is_documented():
    text = read_page("docs/dispatching.md")
    assert [name for name in (*classic.ROUTING_RULES, *classic.SEQUENCING_RULES) if f"`{name}`" not in text] == []


def test_ci_runs_the_readme_commands():
    commands = re.findall(r"^python3 -m venv .*$", read_page("README.md"), re.MULTILINE)
    assert len(commands) == 2
    assert [command for command in commands if command not in read_page(".ci/run")] == []
