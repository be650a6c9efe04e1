import math

import numpy as np
import pytest

import paretoshop
from paretoshop.simulation import registry

pytest.importorskip("numba_cuda", reason="needs the extra gpu")

from paretoshop.simulation.cuda import compiler

pytestmark = pytest.mark.gpu


@pytest.mark.parametrize(
    ("function", "expected_operation"),
    [(lambda c: math.exp(-c.now), "exp"), (lambda c: np.log(c.now), "log"), (lambda c: c.now**0.3, r"\*\*")],
)
def test_a_terminal_with_an_inexact_function_is_rejected_by_name(emulator, monkeypatch, function, expected_operation):
    function.__name__ = "MINE"
    monkeypatch.setitem(registry.TERMINALS, "MINE", registry.Terminal(function, ()))
    with pytest.raises(paretoshop.InputError, match=f"MINE uses {expected_operation}"):
        compiler.compile_to_llvm(registry.Definitions(), (), (9, 0))
