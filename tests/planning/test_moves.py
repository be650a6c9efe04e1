import copy
import pickle

import pytest

from paretoshop.planning.moves import Move

MOVE = Move("a", "moved", "A", 1, "B", 2, step=20)


def test_a_move_unpacks_to_six_fields():
    assert tuple(MOVE) == ("a", "moved", "A", 1, "B", 2)


@pytest.mark.parametrize(
    "copied", [pickle.loads(pickle.dumps(MOVE)), MOVE._replace(start=2), copy.replace(MOVE, start=2)]
)
def test_a_copy_keeps_the_step(copied):
    assert (copied, copied.step) == (MOVE, 20)
