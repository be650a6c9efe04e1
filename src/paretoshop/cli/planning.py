"""The commands for order books: plan, replan, check, handout and q-table."""

from pathlib import Path
from typing import Annotated, Literal

import typer

import paretoshop
from paretoshop.api.q_tables import DEFAULT_TRAINING_EVALUATIONS
from paretoshop.api.support.analysis import summarize_bottleneck
from paretoshop.api.support.display import build_move_summary
from paretoshop.api.support.files import OutputDirectory, require_absent
from paretoshop.api.support.objectives import DEFAULT_OBJECTIVES_BY_COMMAND, list_plan_objectives
from paretoshop.cli.console import (
    ExitCode,
    print_error,
    print_line,
    print_notes,
    print_output_path,
    print_table,
    read_and_summarize,
    show_progress,
)
from paretoshop.cli.options import (
    ColumnMapping,
    MethodOptions,
    Out,
    Report,
    Seed,
    Sources,
    Workers,
    describe_objectives,
    parse_assignments,
    parse_method_options,
)
from paretoshop.errors import InputError

_DEFAULT_OBJECTIVES = ",".join(DEFAULT_OBJECTIVES_BY_COMMAND["plan"])
_PLAN_OBJECTIVES_HELP = f"{describe_objectives(list_plan_objectives())} Default: {_DEFAULT_OBJECTIVES}."
_REPLAN_OBJECTIVES_HELP = f"{describe_objectives(list_plan_objectives(is_rescheduling=True))} Default: as before."

Time = Annotated[float | None, typer.Option(help="Seconds to search. Default: 2 to 30, by size; exact: 60.")]
Evaluations = Annotated[int | None, typer.Option(help="Moves to try, instead of a time. Repeats exactly.")]
PlanName = Annotated[str | None, typer.Option(help="Which plan, if there are several: an id, a name, or chosen.")]
PlanObjectives = Annotated[str | None, typer.Option(help=_PLAN_OBJECTIVES_HELP)]
PlanStart = Annotated[
    str | None,
    typer.Option(help="When the plan begins, like '2027-03-02 06:00'. Default: the setting start, or the present."),
]
Choose = Annotated[str | None, typer.Option(help="The plan for the work lists, like balanced. Default: the first.")]
AtMost = Annotated[
    list[str] | None, typer.Option(metavar="OBJECTIVE=NUMBER", help="Search only for plans within this bound.")
]


def run_plan(
    sources: Sources,
    method: Annotated[str, typer.Option(help="auto, exact, pop-mosa, q-mosa or q-mosa-multi.")] = "auto",
    objectives: PlanObjectives = None,
    time: Time = None,
    evaluations: Evaluations = None,
    stagnation: Annotated[
        int | None, typer.Option(help="End early once so many moves have not changed the front.")
    ] = None,
    now: PlanStart = None,
    start: Annotated[Path | None, typer.Option(help="A schedule to start from, like schedules.csv.")] = None,
    start_plan: PlanName = None,
    rules: Annotated[
        Path | None, typer.Option(help="Dispatching rules to start from, like a learned front.csv.")
    ] = None,
    q_table: Annotated[Path | None, typer.Option(help="A Q-table to use instead of the shipped one.")] = None,
    method_options: MethodOptions = None,
    choose: Choose = None,
    at_most: AtMost = None,
    column_mapping: ColumnMapping = None,
    seed: Seed = 1,
    workers: Workers = None,
    out: Out = None,
    report: Report = True,
) -> None:
    """From an order book to a front of plans."""
    if start_plan and not start:
        raise InputError("--start-plan needs --start")
    bounds = _parse_bounds(at_most)
    with paretoshop.results_folder(out, "plan") as output_directory:
        shop = read_and_summarize(sources, column_mapping)
        with show_progress() as progress:
            result = paretoshop.plan(
                shop,
                method=method,
                objectives=objectives,
                at_most=bounds,
                now=now,
                time=time,
                evaluations=evaluations,
                stagnation=stagnation,
                start=paretoshop.read_schedule(start, start_plan) if start else None,
                rules=rules,
                q_table=paretoshop.read_q_table(q_table) if q_table else None,
                options=parse_method_options(method_options),
                seed=seed,
                workers=workers,
                progress=progress,
            )
        save_plans(result, output_directory, report, choose, bounds)


def run_replan(
    sources: Sources,
    earlier: Annotated[Path, typer.Option("--from", help="The results folder, workbook or schedule in use.")],
    now: Annotated[str, typer.Option(help="Like '2027-03-02 10:30', or a number in the shop's time.")],
    plan: PlanName = None,
    freeze: Annotated[str, typer.Option(help="Jobs keep machine and order for so long, like '4 h'.")] = "0",
    pin: Annotated[list[str] | None, typer.Option(help="A job, or JOB:STEP, that keeps its machine and start.")] = None,
    max_moves: Annotated[int | None, typer.Option(help="Default: those that must, and a tenth of the rest.")] = None,
    tolerance: Annotated[str | None, typer.Option(help="A smaller shift is no move. Default: a typical job.")] = None,
    still_listed: Annotated[
        Literal["open", "finished"] | None,
        typer.Option(help="The status of listed orders that the earlier plan had finished by now."),
    ] = None,
    method: Annotated[str, typer.Option(help="auto, pop-mosa, q-mosa or q-mosa-multi.")] = "auto",
    objectives: Annotated[str | None, typer.Option(help=_REPLAN_OBJECTIVES_HELP)] = None,
    time: Time = None,
    evaluations: Evaluations = None,
    choose: Choose = None,
    at_most: AtMost = None,
    column_mapping: ColumnMapping = None,
    seed: Seed = 1,
    workers: Workers = None,
    out: Out = None,
    report: Report = True,
) -> None:
    """From the plan in use and today's tables to new plans that move few jobs."""
    bounds = _parse_bounds(at_most)
    with paretoshop.results_folder(out, "replan") as output_directory:
        shop = read_and_summarize(sources, column_mapping)
        with show_progress() as progress:
            result = paretoshop.replan(
                shop,
                paretoshop.read_schedule(earlier, plan),
                now,
                freeze=freeze,
                pins=pin or (),
                max_moves=max_moves,
                tolerance=tolerance,
                still_listed=still_listed,
                method=method,
                objectives=objectives or None,
                at_most=bounds,
                time=time,
                evaluations=evaluations,
                seed=seed,
                workers=workers,
                progress=progress,
            )
        save_plans(result, output_directory, report, choose, bounds)


def _parse_bounds(at_most: list[str] | None) -> dict[str, float]:
    try:
        return {name: float(bound) for name, bound in parse_assignments("--at-most", at_most).items()}
    except ValueError:
        raise InputError("write --at-most OBJECTIVE=NUMBER, as in late_jobs=3") from None


def save_plans(
    result: paretoshop.PlanResult,
    output_directory: OutputDirectory,
    report: bool = True,
    plan_name: str | None = None,
    bounds: dict[str, float] | None = None,
) -> None:
    """Write and print the front. An invalid `plan_name` is reported only afterwards, so that the front is kept."""
    selection_error = None
    try:
        chosen = result.pick(plan_name, at_most=bounds)
    except InputError as error:
        selection_error = error
        chosen = result.pick()
    paretoshop.write(result, output_directory, report=report and not result.run.interrupted, chosen=chosen)
    _print_plan_front(result)
    print_line(f"The chosen plan is number {chosen.id}.")
    if report and not result.run.interrupted:
        print_line(summarize_bottleneck(chosen))
    if (moves := build_move_summary(result, chosen)) is not None:
        moved_count = chosen.values["moved"]
        noun = "steps" if result.shop.is_routed else "jobs"
        print_line(f"It moves {moved_count:.0f} {noun}. moves.csv lists them all, and those that only shift a little.")
        if len(moves) > 1:
            print_table(moves)
    print_output_path(output_directory.path, result.run.interrupted)
    if selection_error:
        print_error(f"{selection_error}\nplan {chosen.id} was written instead; see paretoshop handout for another")
        raise typer.Exit(ExitCode.FAILURE)


def _print_plan_front(result: paretoshop.PlanResult) -> None:
    noun = "plans" if len(result.plans) > 1 else "plan"
    title = f"The front of {' against '.join(result.objectives)} has {len(result.plans):,} {noun}"
    if result.proved:
        title += ", proved complete"
    elif result.why_not_proved:
        title += f", not proved ({result.why_not_proved})"
    print_line(f"{title}:")
    records = result.get_summary_records()
    print_table([list(records[0]), *(list(record.values()) for record in records)])
    for label, trade_off in result.trades.items():
        print_line(f"{label.capitalize()}: {trade_off}")
    if result.stagnated:
        print_line(f"The search ended on stagnation, after {result.run.work['evaluations']:,} evaluations.")
    print_notes(result.notes)


def run_handout(
    sources: Sources,
    schedule: Annotated[Path, typer.Option(help="A results folder, its workbook, or a table like schedules.csv.")],
    out: Annotated[Path, typer.Option(help="A new .xlsx file.")],
    plan: PlanName = None,
    retime: Annotated[
        bool, typer.Option("--retime", help="Keep an edited order of jobs, and recompute the times.")
    ] = False,
    column_mapping: ColumnMapping = None,
    seed: Seed = 1,
) -> None:
    """Write any one plan as a workbook with a work list for each machine, person and tool."""
    require_absent(out)
    shop = read_and_summarize(sources, column_mapping)
    activities = paretoshop.read_schedule(schedule, plan)
    if retime:
        activities = paretoshop.retime(shop, activities, seed=seed)
    paretoshop.write_handout(shop, activities, out, seed=seed)
    print_line(f"Saved {out}")


def run_check(
    sources: Sources,
    schedule: Annotated[Path, typer.Option(help="A results folder or workbook, or a table like schedules.csv.")],
    column_mapping: ColumnMapping = None,
    seed: Seed = 1,
) -> None:
    """Score plans made or edited elsewhere, and list every violation. Exits with 1 if there is any."""
    from paretoshop.api.support.checking import check_file

    validations = check_file(read_and_summarize(sources, column_mapping), schedule, seed)
    header = ("plan", *next(iter(validations.values())).objectives, "violations")
    rows = [
        (name, *validation.objectives.values(), len(validation.violations)) for name, validation in validations.items()
    ]
    print_table([header, *rows], max_rows=len(rows))
    for name, validation in validations.items():
        for violation in validation.violations:
            print_line(f"plan {name}: {violation}")
    valid_count = sum(validation.valid for validation in validations.values())
    print_line(f"{valid_count:,} of {len(validations):,} plans are valid.")
    if valid_count < len(validations):
        print_line("To keep an edited order of jobs and recompute the times, see paretoshop handout --retime.")
        raise typer.Exit(ExitCode.FAILURE)


def run_q_table(
    out: Annotated[Path, typer.Option(help="A new file: .json saves the table, .html draws it.")],
    shops: Annotated[list[Path] | None, typer.Argument(help="One shop each. Default: ten random 30x2 ones.")] = None,
    method: Annotated[str, typer.Option(help="q-mosa or q-mosa-multi.")] = "q-mosa",
    load: Annotated[
        str | None, typer.Option(help="Do not train: take this file, or this method's shipped table.")
    ] = None,
    evaluations: Annotated[int, typer.Option(help="Moves to learn from, on each shop.")] = DEFAULT_TRAINING_EVALUATIONS,
    method_options: MethodOptions = None,
    seed: Seed = 1,
) -> None:
    """Train a Q-table for Q-MOSA, or draw one."""
    require_absent(out)
    if load and (shops or method_options):
        raise InputError("--load takes a table as it is; leave out the shops and --set")
    with show_progress() as progress:
        if load:
            table = paretoshop.read_q_table(load)
        else:
            table = paretoshop.train_q_table(
                [paretoshop.read(path) for path in shops or ()],
                method=method,
                evaluations=evaluations,
                options=parse_method_options(method_options),
                seed=seed,
                progress=progress,
            )
    paretoshop.write_q_table(table, out)
    print_line(f"Saved {out}")
