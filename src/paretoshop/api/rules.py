"""Simulating, learning, exporting and analysing dispatching rules."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from paretoshop.api.arguments import PathLike, require_shop, resolve_shop
from paretoshop.api.support.objectives import get_default_objectives

if TYPE_CHECKING:
    from paretoshop.learning.result import LearnResult
    from paretoshop.model.scenario import Scenario
    from paretoshop.model.shop import Shop
    from paretoshop.runtime.progress import Observer
    from paretoshop.simulation.language import Rules
    from paretoshop.simulation.runner import SimulationResult


def simulate(
    shop: Shop | Scenario,
    rules: Rules,
    *,
    warmup: int | None = None,
    instances: int = 1,
    seed: int = 1,
    workers: int | None = None,
    device: str = "cpu",
    progress: Observer | None = None,
) -> SimulationResult:
    """Run rule pairs on a shop, or on instances of a scenario.

    Parameters
    ----------
    shop
        The shop or scenario.
    rules
        A (routing, sequencing) pair, a mapping from ids to such pairs, or a table with the columns id, routing and
        sequencing: a path, a data frame or a list of rows. Each rule is a formula or the name of a classic rule.
        `LearnResult.rules`, or one of its entries, is accepted too.
    warmup
        The number of initial jobs that the objectives exclude. The default is the scenario's, or 0.
    instances
        The number of instances to draw from a scenario, or of runs of a shop with different breakdowns.
    seed
        The seed of the instances and breakdowns.
    workers
        The number of threads. The default is all cores.
    device
        "cpu", or "cuda" for an NVIDIA GPU. The results are the same.
    progress
        A callback that receives `Progress` objects. It can raise `Stop` to end the run as Ctrl-C does.

    Returns
    -------
    SimulationResult
        The objective values of each rule pair on each instance.

    Raises
    ------
    InputError
        If a rule cannot be parsed, another argument is invalid, or `device` is unavailable.
    """
    from paretoshop.simulation.cuda.devices import open_device
    from paretoshop.simulation.language import resolve_rule_pairs
    from paretoshop.simulation.runner import run_simulations

    require_shop(shop)
    rule_pairs = resolve_rule_pairs(rules)
    return run_simulations(shop, rule_pairs, warmup, instances, seed, workers, progress, open_device(device))


def learn(
    shop: Shop | Scenario,
    *,
    method: str = "auto",
    objectives: str | Sequence[str] | None = None,
    population: int | None = None,
    generations: int | None = None,
    time: float | None = None,
    warmup: int | None = None,
    test_instances: int | None = None,
    terminals: str | Sequence[str] | None = None,
    start: Rules | None = None,
    frequencies: PathLike | None = None,
    options: Mapping[str, Any] | None = None,
    holdout: float | None = None,
    checkpoint: PathLike | None = None,
    seed: int = 1,
    workers: int | None = None,
    device: str = "cpu",
    progress: Observer | None = None,
) -> LearnResult:
    """Evolve a Pareto front of routing and sequencing rules, and score it on unseen instances.

    Ctrl-C ends the run and returns the latest front, scored on at least one test instance.

    Parameters
    ----------
    shop
        A scenario, or a shop whose tables are an order history.
    method
        "auto", "sms-mogp", "nsgp2", "spgp2", "mogpd", or a name that was registered with `selection`.
    objectives
        One to three objectives to minimise, as a sequence or joined by commas. The default is "Fmax,WTmax", or
        "Fmax,Fmean" if no job has a due date.
    population
        The number of rule pairs in a generation. The default is 320 for "auto", and otherwise 1000.
    generations
        The number of generations, which makes the result reproducible for a `seed` unless `time` ends the run first.
        Without either limit, "auto" runs for 60 seconds, and the other methods for 50 generations.
    time
        The time limit in seconds, including the test.
    warmup
        The number of initial jobs that the objectives exclude. The default is the scenario's, or 0.
    test_instances
        The number of test instances. The default is 50, or as many as `time` allows.
    terminals
        The terminals that rules may use, as a sequence or joined by commas. "paper" and "auto" name sets.
    start
        Rule pairs to add to the initial population, in any form that `simulate` accepts.
    frequencies
        A table of terminal frequencies, such as the history.csv of an earlier run. The leaves of the initial random
        trees are drawn in proportion to them. Not for "auto".
    options
        The parameters of `method`, by name. "auto" has none.
    holdout
        The fraction of an order history, its latest jobs, that is reserved for the test. The default is 0.25.
    checkpoint
        The file in which the run saves its state. If it exists, the run resumes from it.
    seed
        The seed of the evolution and of the instances.
    workers
        The number of threads. The default is all cores.
    device
        "cpu", or "cuda" for an NVIDIA GPU. The front is the same.
    progress
        A callback that receives `Progress` objects. It can raise `Stop` to end the run as Ctrl-C does.

    Returns
    -------
    LearnResult
        The front in `rules`, the `recommended` pair with a `summary` of its gain over the classic `baselines`, and
        the `history` of the generations.

    Raises
    ------
    InputError
        If an argument is invalid, `checkpoint` is from a run with other settings, `device` is unavailable,
        or no rule pair completes its simulations.
    """
    from paretoshop.learning.learner import learn_rules
    from paretoshop.learning.settings import LearnSettings
    from paretoshop.learning.terminal_frequencies import read_frequencies
    from paretoshop.simulation.cuda.devices import open_device
    from paretoshop.simulation.language import resolve_rule_pairs

    require_shop(shop)
    settings = LearnSettings(
        method=method,
        objectives=get_default_objectives("learn", shop) if objectives is None else objectives,
        population=population,
        generations=generations,
        time=time,
        warmup=warmup,
        test_instances=test_instances,
        terminals=terminals,
        start=[] if start is None else list(resolve_rule_pairs(start).values()),
        frequencies=None if frequencies is None else read_frequencies(Path(frequencies)),
        options=options or {},
        holdout=holdout,
    )
    checkpoint_path = None if checkpoint is None else Path(checkpoint)
    return learn_rules(shop, settings, seed, workers, checkpoint_path, progress, open_device(device))


def export_rules(rules: Rules, form: str = "text", *, id: str | None = None) -> str:
    """Simplify one rule pair and convert it to another notation.

    Parameters
    ----------
    rules
        Rule pairs, in any form that `simulate` accepts.
    form
        "text", "python", "excel", "latex" or "svg".
    id
        The id of the rule pair. It is required if there are several.

    Returns
    -------
    str
        The routing rule and the sequencing rule in that notation.

    Raises
    ------
    InputError
        If a rule cannot be parsed, `form` is unknown, or `id` does not identify a rule pair.
    """
    from paretoshop.simulation.language import export_rule_pair, resolve_rule_pairs, select_rule_pair

    return export_rule_pair(select_rule_pair(resolve_rule_pairs(rules), id), form)


def drivers(
    shop: Shop | Scenario, rules: Rules, *, id: str | None = None, seed: int = 1
) -> dict[str, dict[str, float]]:
    """Measure the permutation importance of each terminal in one rule pair.

    Parameters
    ----------
    shop
        The shop to simulate, or a scenario, from which one instance is drawn.
    rules
        Rule pairs, in any form that `simulate` accepts.
    id
        The id of the rule pair. It is required if there are several.
    seed
        The seed of a scenario's instance.

    Returns
    -------
    dict
        For "routing" and "sequencing", by terminal: the fraction of decisions that change if its values are shuffled.

    Raises
    ------
    InputError
        If a rule cannot be parsed, or `id` does not identify a rule pair.
    """
    from paretoshop.simulation.drivers import compute_drivers
    from paretoshop.simulation.language import resolve_rule_pairs, select_rule_pair, simplify_rule_pair
    from paretoshop.simulation.simulator import Simulator

    simulator = Simulator(resolve_shop(shop, seed), 0)
    return compute_drivers(simulator, simplify_rule_pair(select_rule_pair(resolve_rule_pairs(rules), id)))
