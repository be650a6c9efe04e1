"""Markdown tables, timing and scoring for the benchmarks."""

import os
import subprocess
import sys
import tempfile
import time

import paretoshop

COMMAND = [sys.executable, "-m", "paretoshop"]


def print_row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(*cells):
    print_row(*cells)
    print("|" + "---|" * len(cells), flush=True)


def time_call(function, *arguments, **keywords):
    """Return the call's result and its wall-clock seconds."""
    start_time = time.perf_counter()
    result = function(*arguments, **keywords)
    return result, time.perf_counter() - start_time


def measure_seconds(function, *arguments, **keywords):
    return time_call(function, *arguments, **keywords)[1]


def get_cpu_seconds():
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def measure_cpu_seconds(function, *arguments):
    """Return the CPU time of the call, including that of its child processes."""
    start_seconds = get_cpu_seconds()
    function(*arguments)
    return get_cpu_seconds() - start_seconds


def run_command(command_line, **environment):
    """Each NEW in `command_line` is replaced by an unused path."""
    arguments = command_line.replace("NEW", tempfile.mktemp(dir=".")).split()
    subprocess.run([*COMMAND, *arguments], check=True, capture_output=True, env=os.environ | environment)


def measure_command(command):
    """Run `command`, and return its wall-clock seconds and its peak resident memory in MB."""
    # A wrapper process, so that the peak memory is that of this command alone.
    wrapper_code = "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True)\n"
    wrapper_code += "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    wrapper_command = [sys.executable, "-c", wrapper_code, *command]
    output, seconds = time_call(subprocess.check_output, wrapper_command, text=True, stderr=subprocess.DEVNULL)
    return seconds, int(output.split()[-1]) // 1024


def score_schedule(shop, schedule, objective):
    """Return the value of `objective` according to `check`. The schedule must be valid."""
    result = paretoshop.check(shop, schedule)
    assert result.valid, f"{len(result.violations)} violations; the first is: {result.violations[0]}"
    return result.objectives[objective]
