import graphlib
import itertools
import random

import pytest
from rescheduling_cases import ROUTED_PLAN, ROUTES, TRANSPORT, create_downtime, create_job, get_intervals, read_shop
from routed_shops import FEATURES, draw_features, draw_routed_tables
from shops import read_tables

import paretoshop
from paretoshop import Activity, InputError

TOLERANCE = 1e-6
# With these, a job may be done already or have no safe insertion.
EXCLUDED_FEATURES = ("pins", "horizon", "power_limit", "progress")
# Machine A runs a, b and c without a gap. B runs d after deliberate idle time.
QUEUE = [{"job": name, "machine": "A", "time": 4} for name in "abc"] + [{"job": "d", "machine": "B", "time": 2}]
QUEUE_PLAN = [
    Activity("A", "job", "a", 1, 0, 4),
    Activity("A", "job", "b", 1, 4, 8),
    Activity("A", "job", "c", 1, 8, 12),
    Activity("B", "job", "d", 1, 9, 11),
]
DUE_DATES = {"a": {"due": 4}, "b": {"due": 11}, "c": {"due": 20}, "d": {"due": 11}}


def quote_and_check(shop, schedule, now=0, **options):
    result = paretoshop.quote(shop, schedule, now, **options)
    for plan in result.plans:
        assert paretoshop.check(shop, plan.schedule).violations == []
    return result


def quote_on_queue(*durations, now=0, jobs=None, tables=None, **options):
    new_rows = [{"job": name, "machine": "A", "time": time} for name, time in zip("nm", durations, strict=False)]
    shop = read_shop(QUEUE + new_rows, DUE_DATES | (jobs or {}), **tables or {})
    return quote_and_check(shop, QUEUE_PLAN, now, **options)


def get_completions(result):
    return [(quote.safe_completion, quote.earliest_completion) for quote in result.quotes]


def test_safe_completion_uses_slack_up_to_the_due_date():
    result = quote_on_queue(3)
    assert get_completions(result) == [(7, 3)]
    expected = {"a:1": (0, 4), "n:1": (4, 7), "b:1": (7, 11), "c:1": (11, 15), "d:1": (9, 11)}
    assert get_intervals(result.safe_plan.schedule) == expected


def test_earliest_completion_lists_the_orders_that_it_makes_late():
    (quote,) = quote_on_queue(4).quotes
    assert (quote.safe_completion, quote.earliest_completion) == (12, 4)
    assert quote.delayed_jobs == (("a", 4, 4, 8, 4, False), ("b", 11, 8, 12, 1, False))


def test_late_order_does_not_become_later_in_the_safe_plan():
    result = quote_on_queue(1, jobs={"b": {"due": 6}})
    assert get_completions(result) == [(9, 1)]
    assert [(row["made_late"], row["made_later"]) for row in result.records()] == [("a", "b")]


def test_work_in_progress_is_not_interrupted():
    result = quote_on_queue(3, now=1)
    assert get_completions(result) == [(7, 7)]
    assert result.plans == (result.safe_plan,)


def test_frozen_and_pinned_steps_keep_their_starts():
    assert get_completions(quote_on_queue(3, freeze=5)) == [(11, 11)]
    assert get_completions(quote_on_queue(3, pins=["c"])) == [(15, 15)]


def test_safe_completions_of_several_jobs_hold_together():
    result = quote_on_queue(3, 2)
    assert get_completions(result) == [(7, 3), (13, 2)]
    assert list(result.named) == ["safe", "earliest n", "earliest m"]


def test_new_assembly_follows_its_new_component():
    assert get_completions(quote_on_queue(1, 2, jobs={"n": {"after": "m"}})) == [(7, 3), (6, 2)]


def test_delay_from_new_downtime_is_not_charged_to_the_quote():
    result = quote_on_queue(1, tables={"downtime": create_downtime("A", 0, 2)})
    assert get_completions(result) == [(7, 3)]
    assert result.quotes[0].delayed_jobs == (("a", 4, 6, 7, 1, True),)
    assert "changes 3 of the plan's steps" in result.notes[-1]


def test_new_job_takes_idle_time_on_another_machine():
    shop = read_shop([*QUEUE, {"job": "n", "machine": "A|B", "time": 5}], DUE_DATES)
    result = quote_and_check(shop, QUEUE_PLAN)
    assert [(move.job, move.machine, move.start) for move in result.safe_plan.moves] == [("n", "B", 0)]


def test_delay_reaches_an_order_through_its_later_step():
    new_rows = [{"job": "n", "step": 1, "machine": "A", "time": 2}, {"job": "n", "step": 2, "machine": "B", "time": 1}]
    shop = read_shop(ROUTES + new_rows, {"a": {"due": 11}, "b": {"due": 14}}, transport=TRANSPORT)
    result = quote_and_check(shop, ROUTED_PLAN)
    # Safely, n:1 runs from 4 to 6 behind a:1, and n:2 from 10 to 11 behind a:2.
    assert get_completions(result) == [(11, 4)]
    assert result.quotes[0].delayed_jobs == (("a", 11, 10, 12, 1, False),)


def test_step_displaces_nothing_if_its_job_gains_nothing():
    rows = [
        {"job": "a", "step": 1, "machine": "A", "time": 2},
        {"job": "b", "step": 1, "machine": "B", "time": 10},
        {"job": "n", "step": 1, "machine": "A", "time": 1},
        {"job": "n", "step": 2, "machine": "B", "time": 1},
    ]
    schedule = [Activity("A", "job", "a", 1, 1, 3), Activity("B", "job", "b", 1, 0, 10)]
    result = quote_and_check(read_shop(rows), schedule, now=1)
    assert get_intervals(result.safe_plan.schedule) == {"a:1": (1, 3), "n:1": (3, 4), "b:1": (0, 10), "n:2": (10, 11)}


def test_shared_tool_delays_an_order_on_another_machine():
    rows = [
        {"job": "a", "machine": "A", "time": 4, "requires": "Mould"},
        {"job": "n", "machine": "B", "time": 2, "requires": "Mould"},
    ]
    shop = read_shop(rows, {"a": {"due": 5}}, secondary_resources=[{"resource": "Mould"}])
    result = quote_and_check(shop, [create_job("A", "a", 0, 4, "Mould")])
    assert get_completions(result) == [(6, 2)]
    assert result.quotes[0].delayed_jobs == (("a", 5, 4, 6, 1, False),)


def test_setup_back_to_the_next_family_counts_as_delay():
    jobs = {name: cells | {"family": "x"} for name, cells in DUE_DATES.items()} | {"n": {"family": "y"}}
    setups = [{"from": "x", "to": "y", "time": 1}, {"from": "y", "to": "x", "time": 2}]
    # Behind a, the job and its two setups would take 4 hours, and b has 3 to spare.
    assert get_completions(quote_on_queue(1, jobs=jobs, tables={"setups": setups})) == [(10, 1)]


def test_unaffected_setup_keeps_its_time():
    rows = [{"job": name, "machine": machine, "time": 2} for name, machine in ("aA", "bA", "nB")]
    shop = read_shop(rows, {"a": {"family": "x"}, "b": {"family": "y"}}, setups=[{"from": "x", "to": "y", "time": 1}])
    schedule = [
        Activity("A", "job", "a", 1, 0, 2),
        Activity("A", "setup", "b", 1, 2, 3),
        Activity("A", "job", "b", 1, 8, 10),
    ]
    assert [entry for entry in quote_and_check(shop, schedule).safe_plan.schedule if entry.machine == "A"] == schedule


def test_service_between_a_setup_and_its_step_stays_there():
    rows = [{"job": name, "machine": machine, "time": 2} for name, machine in ("aA", "bA", "nB")]
    service = {"service_every": 4, "service_window": 9, "service_duration": 1, "service_rule": "soft"}
    shop = read_shop(
        rows,
        {"a": {"family": "x"}, "b": {"family": "y"}},
        machines=[{"machine": "A"} | service, {"machine": "B"}],
        setups=[{"from": "x", "to": "y", "time": 2}],
    )
    schedule = [
        Activity("A", "job", "a", 1, 0, 2),
        Activity("A", "setup", "b", 1, 2, 4),
        Activity("A", "service", "", None, 4, 5),
        Activity("A", "job", "b", 1, 5, 7),
    ]
    assert quote_and_check(shop, schedule).safe_plan.schedule[1:-1] == schedule


def test_step_of_zero_duration_keeps_its_start():
    rows = [{"job": "a", "machine": "A", "time": 2}, {"job": "b", "machine": "A", "time": 0}]
    shop = read_shop([*rows, {"job": "n", "machine": "B", "time": 1}])
    schedule = [Activity("A", "job", "b", 1, 0, 0), Activity("A", "job", "a", 1, 0, 2)]
    assert [move.job for move in quote_and_check(shop, schedule).safe_plan.moves] == ["n"]


def test_plan_that_misses_a_pin_by_itself_is_an_error():
    with pytest.raises(InputError, match="use replan"):
        quote_on_queue(1, pins=["b"], tables={"downtime": create_downtime("A", 0, 2)})


def test_job_without_a_safe_completion_still_gets_an_earliest_one():
    result = quote_on_queue(1, jobs={"a": {"due": 4, "after": "n"}})
    assert get_completions(result) == [(None, 1)]
    assert result.safe_plan is None
    assert [delayed.job for delayed in result.quotes[0].delayed_jobs] == ["a"]


def test_job_that_exceeds_the_horizon_is_an_error():
    with pytest.raises(InputError, match="fits nowhere"):
        quote_on_queue(3, tables={"settings": {"horizon": 14}})


def test_plan_that_lacks_no_job_is_an_error():
    with pytest.raises(InputError, match="nothing to quote"):
        quote_on_queue()


def list_sequences(schedule, excluded_jobs):
    steps = sorted((entry.machine, entry.start, entry.job, entry.step) for entry in schedule if entry.kind == "job")
    return [(machine, job, step) for machine, _, job, step in steps if job not in excluded_jobs]


def draw_quote_case(seed, job_count=6):
    """Return a shop, a plan that lacks one of its jobs, and that job's name."""
    rng = random.Random(seed)
    features = draw_features(rng, [name for name in FEATURES if name not in EXCLUDED_FEATURES])
    tables = draw_routed_tables(rng, features, job_count=job_count)
    required_names = set(itertools.chain(*(row.get("after", "").split("|") for row in tables["jobs"])))
    name = next(row["job"] for row in reversed(tables["jobs"]) if row["job"] not in required_names)
    earlier_tables = tables | {
        key: [row for row in tables[key] if row["job"] != name] for key in ("jobs", "operations")
    }
    plans = paretoshop.plan(read_tables(earlier_tables), evaluations=2000, workers=1).plans
    return read_tables(tables), rng.choice(plans), name


@pytest.mark.parametrize("seed", range(8))
def test_random_quote_keeps_the_sequences_and_adds_no_lateness(seed):
    shop, earlier, name = draw_quote_case(seed)
    result = quote_and_check(shop, earlier.schedule, now=seed % 4, still_listed="finished")
    assert result.quotes[0].earliest_completion <= result.quotes[0].safe_completion
    earlier_lateness = {late.job: late.late_by for late in earlier.late_jobs()}
    for late in result.safe_plan.late_jobs():
        assert late.job == name or late.late_by <= earlier_lateness[late.job] + TOLERANCE
    for plan in result.plans:
        assert list_sequences(plan.schedule, [name]) == list_sequences(earlier.schedule, [])
        assert all(move.job == name or move.start > move.earlier_start for move in plan.moves)
    assert not [note for note in result.notes if "even without" in note]


def test_early_setup_leaves_its_crew_to_the_setup_of_a_later_step():
    rows = [{"job": job, "machine": machine, "time": 2} for job, machine in ("aA", "bB", "nC")]
    machines = [{"machine": name, "initial_family": "x", "setup_requires": "Setter"} for name in "AB"]
    shop = read_shop(
        rows,
        {"a": {"family": "y"}, "b": {"family": "y"}},
        machines=[*machines, {"machine": "C"}],
        setups=[{"from": "x", "to": "y", "time": 3}],
        secondary_resources=[{"resource": "Setter"}],
    )
    # Directly before a, from 2 to 5, its setup would leave no 3 hours for that of b.
    schedule = [
        create_job("A", "a", 0, 3, "Setter")._replace(kind="setup"),
        create_job("A", "a", 5, 7, ""),
        create_job("B", "b", 3, 6, "Setter")._replace(kind="setup"),
        create_job("B", "b", 6, 8, ""),
    ]
    assert quote_and_check(shop, schedule).safe_plan.schedule[1:-1] == schedule


def test_step_keeps_its_slower_operator_if_a_later_step_has_the_other():
    rows = [
        {"job": "a", "machine": "A", "time": 4, "requires": "Ann|Ben"},
        {"job": "b", "machine": "B", "time": 7, "requires": "Ann"},
        {"job": "n", "machine": "C", "time": 1},
    ]
    people = [
        {"resource": "Ann", "start": "00:00", "end": "08:00"},
        {"resource": "Ben", "start": "00:00", "end": "03:00"},
    ]
    schedule = [create_job("A", "a", 0, 25, "Ben"), create_job("B", "b", 1, 8, "Ann")]
    result = quote_and_check(read_shop(rows, secondary_resources=people), schedule)
    assert result.safe_plan.schedule[1:-1] == schedule


def compute_ends(sequences, durations, min_starts):
    """Return the end of each (job, step) in the machines' `sequences`; None if they have a cycle."""
    predecessors = {(job, step): [(job, step - 1)] if step > 1 else [] for job, step in durations}
    for sequence in sequences.values():
        for first, second in itertools.pairwise(sequence):
            predecessors[second].append(first)
    ends = {}
    try:
        for key in graphlib.TopologicalSorter(predecessors).static_order():
            ends[key] = max([min_starts.get(key, 0), *map(ends.get, predecessors[key])]) + durations[key]
    except graphlib.CycleError:
        return None
    return ends


@pytest.mark.parametrize("seed", range(10))
def test_completions_are_the_best_of_all_insertions(seed):
    rng = random.Random(seed)
    routes = {job: rng.sample("ABC", 3) for job in "abcdn"}
    durations = {(job, step): rng.randint(1, 6) for job in routes for step in (1, 2, 3)}
    sequences = {name: [(job, routes[job].index(name) + 1) for job in "abcd"] for name in "ABC"}
    ends = compute_ends(sequences, durations, {})
    starts = {key: ends[key] - durations[key] for sequence in sequences.values() for key in sequence}
    due_dates = {job: ends[job, 3] + rng.randint(-1, 8) for job in "abcd"}
    safe_completions, all_completions = [], []
    for positions in itertools.product(range(5), repeat=3):
        inserted = {
            name: [*sequences[name][:position], ("n", step), *sequences[name][position:]]
            for step, (name, position) in enumerate(zip(routes["n"], positions, strict=True), 1)
        }
        if new_ends := compute_ends(inserted, durations, starts):
            all_completions.append(new_ends["n", 3])
            if all(new_ends[job, 3] <= max(due, ends[job, 3]) for job, due in due_dates.items()):
                safe_completions.append(new_ends["n", 3])
    rows = [
        {"job": job, "step": step, "machine": routes[job][step - 1], "time": time}
        for (job, step), time in durations.items()
    ]
    shop = read_shop(rows, {job: {"due": due} for job, due in due_dates.items()})
    schedule = [Activity(name, "job", *key, starts[key], ends[key]) for name in "ABC" for key in sequences[name]]
    assert get_completions(quote_and_check(shop, schedule)) == [(min(safe_completions), min(all_completions))]
