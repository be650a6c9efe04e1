import signal

import pytest

from paretoshop.errors import Stop
from paretoshop.runtime.execution_context import ExecutionContext
from paretoshop.runtime.progress import Progress


def test_map_returns_results_in_task_order():
    with ExecutionContext(2) as context:
        assert context.map(abs, range(0, -20, -1)) == list(range(20))


def test_task_can_submit_tasks_with_a_single_worker():
    with ExecutionContext(1) as context:
        assert context.submit(lambda: context.map(abs, [-1, -2]))() == [1, 2]


def test_time_limit_stops_the_run_without_an_interrupt():
    with ExecutionContext(1, 0) as context:
        assert context.stopped and not context.interrupted


def test_observer_can_interrupt_the_run():
    def raise_stop(progress):
        raise Stop

    context = ExecutionContext(1, observer=raise_stop)
    context.set_progress_source(lambda: Progress("Testing", None))
    assert context.interrupted


def test_sigint_interrupts_the_run_instead_of_raising():
    with ExecutionContext(1) as context:
        signal.raise_signal(signal.SIGINT)
    assert context.interrupted


def test_sigint_handler_is_restored():
    expected = signal.getsignal(signal.SIGINT)
    with ExecutionContext(1):
        pass
    assert signal.getsignal(signal.SIGINT) is expected


def test_precompilation_propagates_errors():
    with pytest.raises(ZeroDivisionError):
        ExecutionContext(1).precompile_kernels(lambda context: 1 / 0)
