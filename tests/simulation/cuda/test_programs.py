import pytest

import paretoshop
from paretoshop.simulation.bytecode import assemble_rule

pytest.importorskip("numba_cuda", reason="needs the extra gpu")

from paretoshop.simulation.cuda import programs

pytestmark = pytest.mark.gpu


def test_a_rule_too_large_for_the_register_file_is_rejected():
    numbers = tuple(token for number in range(programs.REGISTER_FILE_SIZE) for token in ("+", float(number)))
    with pytest.raises(paretoshop.InputError, match="too many for a GPU"):
        programs.pack_programs([(assemble_rule((*numbers, "PT"), ("PT",)),) * 2])
