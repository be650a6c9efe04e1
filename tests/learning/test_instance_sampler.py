import numpy as np
import pytest
from shops import SMALL_SCENARIO, read_dated_shop, read_tables

import paretoshop
from paretoshop.learning.instance_sampler import InstanceSampler, remove_finished_jobs, reopen_history


def test_training_validation_and_test_instances_all_differ():
    sampler = InstanceSampler(SMALL_SCENARIO, SMALL_SCENARIO.warmup, seed=1, holdout=0)
    instances = [sampler.draw_test_instance(index) for index in (0, 1)]
    for purpose in ("training", "race", "validation"):
        instances += [sampler.draw_training_instance(purpose, index, None) for index in (0, 1)]
    assert len({shop.digest() for shop, _ in instances}) == 8


def create_assembly_history():
    """Each job has its number as its duration. An odd job comes after the one before it, which it follows by 3."""
    jobs = [
        {"job": f"J{index}", "time": index, "release": 10 * (index // 2) + 3 * (index % 2)}
        | ({"after": f"J{index - 1}"} if index % 2 else {})
        for index in range(120)
    ]
    return {"machines": [{"machine": "M"}], "jobs": jobs}


@pytest.mark.parametrize("job_count", [None, 31])
def test_training_instance_keeps_each_assembly_together(job_count):
    sampler = InstanceSampler(read_tables(create_assembly_history()), 0, seed=1, holdout=0.25)
    shop, _ = sampler.draw_training_instance("training", 0, job_count)
    predecessors, successors = shop.jobs.precedence.T
    durations = shop.routes.duration
    assert len(shop.jobs) == len(durations) == (job_count or 90)
    assert durations.max() < 90
    assert sorted(successors) == np.flatnonzero(durations % 2).tolist()
    assert (durations[successors] - durations[predecessors] == 1).all()
    assert (shop.jobs.release[successors] - shop.jobs.release[predecessors] == 3).all()


def test_removing_finished_jobs_renumbers_precedence():
    tables = create_assembly_history()
    tables["jobs"] = [tables["jobs"][0] | {"done": "yes"}, *tables["jobs"][1:4]]
    jobs = remove_finished_jobs(read_tables(tables)).jobs
    assert (jobs.names, jobs.precedence.tolist()) == (("J1", "J2", "J3"), [[1, 2]])


@pytest.mark.parametrize("open_count", [0, 8])
def test_learning_uses_the_finished_jobs_of_a_history(open_count):
    jobs = [
        {
            "job": f"J{index}",
            "time": 1 + index % 7,
            "release": 3 * index,
            "status": "done" if index < 80 - open_count else "open",
        }
        for index in range(80)
    ]
    shop = read_tables({"machines": [{"machine": "M"}], "jobs": jobs})
    result = paretoshop.learn(shop, population=8, generations=1, workers=1)
    assert result.scored_on.startswith("the latest 20 jobs")
    assert not result.notes


def test_a_history_is_reopened_except_for_jobs_that_cannot_be_repeated():
    machines = [{"machine": "M", "active": "yes"}, {"machine": "Retired", "active": "no"}]
    jobs = [
        {"job": "finished", "machine": "M", "time": 2, "done": "100%", "pinned_machine": "M"},
        {"job": "retired", "machine": "Retired", "time": 3, "done": "100%"},
        {"job": "started", "machine": "M", "time": 4, "done": "50%"},
    ]
    shop = remove_finished_jobs(reopen_history(read_tables({"machines": machines, "jobs": jobs})))
    assert (shop.jobs.names, shop.routes.remaining.tolist()) == (("finished", "started"), [2, 4])
    assert shop.routes.status["pinned_machine"].tolist() == [-1, -1]


def test_a_history_before_the_setting_start_is_rejected():
    jobs = [{"job": f"J{day}", "time": 1, "release": f"2026-12-{day}", "status": "done"} for day in (20, 21)]
    with pytest.raises(paretoshop.InputError, match=r"2 of 2 jobs are finished .* remove start"):
        reopen_history(read_dated_shop(jobs))
