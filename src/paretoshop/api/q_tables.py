"""Training, reading and writing the Q-tables of Q-MOSA."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from paretoshop.api.arguments import PathLike, resolve_shop
from paretoshop.io.output_directory import write_new_file

if TYPE_CHECKING:
    from paretoshop.model.scenario import Scenario
    from paretoshop.model.shop import Shop
    from paretoshop.planning.solvers.parallel_machines.methods.q_table import QTable
    from paretoshop.runtime.progress import Observer

DEFAULT_TRAINING_EVALUATIONS = 2_000_000


def train_q_table(
    shops: Sequence[Shop | Scenario] = (),
    *,
    method: str = "q-mosa",
    evaluations: int = DEFAULT_TRAINING_EVALUATIONS,
    options: Mapping[str, Any] | None = None,
    seed: int = 1,
    progress: Observer | None = None,
) -> QTable:
    """Run the learning phase of Q-MOSA.

    Parameters
    ----------
    shops
        The training instances. The default is ten random order books with 30 jobs and 2 machines.
    method
        "q-mosa" or "q-mosa-multi".
    evaluations
        The number of moves to evaluate on each shop.
    options
        The parameters of `method`, by name.
    seed
        The seed of the training, and of each scenario's instance.
    progress
        A callback that receives `Progress` objects.

    Returns
    -------
    QTable
        The `q_table` argument for `plan`.

    Raises
    ------
    InputError
        If an argument is invalid, or a shop cannot be planned.
    """
    from paretoshop.planning.solvers.parallel_machines.methods.q_table import learn_q_table

    instances = [resolve_shop(shop, seed) for shop in shops]
    return learn_q_table(instances, method, evaluations, seed, options or {}, progress)


def read_q_table(source: PathLike) -> QTable:
    """Read a saved or bundled Q-table.

    Parameters
    ----------
    source
        A JSON file, or "q-mosa" or "q-mosa-multi" for the bundled table of that method.

    Returns
    -------
    QTable
        The `q_table` argument for `plan`.

    Raises
    ------
    InputError
        If the file is unreadable or is not a valid Q-table.
    """
    from paretoshop.planning.solvers.parallel_machines.methods import q_table

    if source in q_table.Q_METHODS:
        return q_table.load_default_q_table(str(source))
    return q_table.read_q_table(Path(source))


def write_q_table(table: QTable, path: PathLike) -> None:
    """Save or draw a Q-table.

    Parameters
    ----------
    table
        The result of `train_q_table` or `read_q_table`.
    path
        A new file. With the suffix .html it receives a heat map, and otherwise JSON.

    Raises
    ------
    InputError
        If `path` exists already.
    OSError
        If the file cannot be written.
    """
    from paretoshop.reporting.q_table import render_q_table_page

    content = render_q_table_page(table) if Path(path).suffix.lower() == ".html" else table.to_json()
    write_new_file(Path(path), content)
