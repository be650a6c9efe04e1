import json
import time

import pytest


@pytest.fixture
def learned_rules(run_command):
    run_command("learn live.toml --generations 2 --population 20 --test-instances 1 --out learned")


def test_simulating_learned_rules_reproduces_their_test_score(learned_rules, run_command, read_records):
    run_command("simulate live.toml --rules learned/front.csv --out simulated")
    assert read_records("simulated/results.csv")[0]["Fmax"] == read_records("learned/front.csv")[0]["Fmax"]


def test_learn_says_which_pair_to_use_and_what_the_objectives_mean(run_command):
    output = run_command("learn live.toml --generations 1 --population 8 --test-instances 2 --no-report --out out")
    assert output.index("\nUse ") < output.index("Fmax: the longest flow time") < output.index("Fmax (time units)")


def test_learned_rules_can_be_exported(learned_rules, run_command):
    assert "def routing" in run_command("rules learned/learned.csv --id 1 --as python --shop live.toml")


def test_simulating_one_rule_pair_writes_its_schedule(run_command, read_records):
    run_command("simulate live.toml --routing LWIQ --sequencing FIFO --out out")
    assert len({record["job"] for record in read_records("out/schedules.csv")}) == 200


def test_killed_run_resumes_to_the_same_result(run_command, start_command, tmp_path):
    arguments = "learn live.toml --method spgp2 --population 200 --test-instances 2 --no-report"
    checkpoint_path = tmp_path / "resumed/checkpoint.json"
    with start_command(f"{arguments} --generations 100000 --out resumed", "Learning") as process:
        while not checkpoint_path.exists():
            assert process.poll() is None
            time.sleep(0.02)
        process.kill()
    generation_count = len(json.loads(checkpoint_path.read_text())["history"]) + 2
    run_command(f"{arguments} --generations {generation_count} --out resumed --resume")
    run_command(f"{arguments} --generations {generation_count} --out uninterrupted")
    for name in ("front.csv", "history.csv"):
        assert (tmp_path / "resumed" / name).read_bytes() == (tmp_path / "uninterrupted" / name).read_bytes()


def test_learn_help_lists_the_registered_objectives(run_command):
    help_text = " ".join(run_command("learn --help").split())
    assert "One to three of Fmax, Tmax, WFmax, WTmax, Fmean, WTmean, Tmean, WFmean, energy, cost." in help_text
