"""A Q-table as a heat map: one grid of states for each neighbourhood."""

from typing import TYPE_CHECKING

import numpy as np

from paretoshop.planning.solvers.parallel_machines.search.neighbourhoods import NEIGHBOURHOODS
from paretoshop.reporting.html import render_template

if TYPE_CHECKING:
    from paretoshop.planning.solvers.parallel_machines.methods.q_table import QTable


def render_q_table_page(table: QTable) -> str:
    values = table.values.reshape(table.levels, table.levels, -1)
    max_values = values.max(axis=2, keepdims=True)
    relative_values = values / np.where(max_values == 0, 1.0, max_values)
    # Energy decreases from the top row to the bottom row, as on a chart of the front.
    grids = {name: relative_values[:, ::-1, action].T.tolist() for action, name in enumerate(NEIGHBOURHOODS)}
    return render_template("q_table.html", {}, table=table, grids=grids)
