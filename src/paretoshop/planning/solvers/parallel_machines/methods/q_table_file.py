"""The schema of a Q-table file. The field names are the stored keys."""

import math
from typing import Any, Literal

from pydantic import BaseModel, FiniteFloat

from paretoshop.errors import InputError
from paretoshop.io.stored_json import parse_stored_json
from paretoshop.planning.solvers.parallel_machines.search.neighbourhoods import NEIGHBOURHOODS

_MIN_LEVELS = 2


class QTableFile(BaseModel):
    method: Literal["q-mosa", "q-mosa-multi"]
    training: dict[str, Any]
    values: list[list[FiniteFloat]]


def parse_q_table_file(text: str, source: str) -> QTableFile:
    stored = parse_stored_json(text, QTableFile, source)
    state_count = len(stored.values)
    if state_count != max(_MIN_LEVELS, math.isqrt(state_count)) ** 2:
        raise InputError(f"{source}: the field 'values' must have (gamma + 1)² rows with gamma ≥ 1, not {state_count}")
    for index, row in enumerate(stored.values):
        if len(row) != len(NEIGHBOURHOODS):
            raise InputError(
                f"{source}: the field 'values.{index}' must have {len(NEIGHBOURHOODS)} numbers, not {len(row)}"
            )
    return stored
