import json

import pytest

import paretoshop


def test_locked_directory_is_refused(tmp_path):
    with (
        paretoshop.results_folder(tmp_path),
        pytest.raises(paretoshop.InputError, match="in use"),
        paretoshop.results_folder(tmp_path),
    ):
        pass


def test_run_in_progress_cannot_be_resumed(tmp_path):
    with paretoshop.results_folder(tmp_path) as output_directory:
        output_directory.checkpoint.touch()
        with pytest.raises(paretoshop.InputError, match="in use"), paretoshop.results_folder(tmp_path, resume=True):
            pass


def test_second_result_archives_the_first(tmp_path):
    shop = paretoshop.random_order_book(5, 2)
    with paretoshop.results_folder(tmp_path) as output_directory:
        for seed in (1, 2):
            paretoshop.write(paretoshop.plan(shop, evaluations=10, seed=seed), output_directory, report=False)
    assert [json.loads((tmp_path / name).read_text())["seed"] for name in ("earlier-1/run.json", "run.json")] == [1, 2]
