"""The registry of terminals and objectives, from which the simulator is specialised.

A definition is a small Python function. The kernel takes the registry's fingerprint as the *type* of one argument, so
Numba compiles and caches one simulator for each set of definitions.
"""

import hashlib
import inspect
import pickle
import re
import textwrap
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from types import CodeType, FunctionType, ModuleType
from typing import Any, Literal

from numba import types
from numba.core.registry import cpu_target
from numba.extending import NativeValue, models, overload, register_model, unbox

from paretoshop.errors import InputError, quote_value
from paretoshop.rules import classic
from paretoshop.runtime.arrays import Floats
from paretoshop.runtime.jit import INLINE_OPTIONS, inline
from paretoshop.runtime.simd import WIDTH, pack, store
from paretoshop.simulation.state import Candidate, Finished

MAX_TERMINALS = 63  # `terminal_mask` is a signed 64-bit integer
PAPER_TERMINAL_COUNT = 13  # registered first; a rule that reads only these skips the forecast
_MAX_CAUSE_LENGTH = 200  # Numba spells out whole record types
_RESERVED_TERMINAL_NAMES = dict.fromkeys(classic.CLASSIC_RULE_NAMES, "a classic rule") | {
    "min": "an operator",
    "max": "an operator",
    "SL": "the Lisp name of SLACK",
    "paper": "a set of terminals",
    "auto": "a set of terminals",
}
_RESERVED_OBJECTIVE_NAMES = dict.fromkeys(
    ("id", "instance", "routing", "sequencing", "utilisation", "missed_windows", "generation", "simulations", "front"),
    "a column of the results",
)
Aggregation = Literal["max", "mean", "sum"]


@dataclass(frozen=True)
class Terminal:
    function: Callable[[Candidate], float]
    terminal_sets: tuple[str, ...]  # the terminal sets that include it: "paper", "auto", both or neither
    requirement: str = ""  # the shop feature without which it is constant; see `learning.learner`


@dataclass(frozen=True)
class Objective:
    function: Callable[[Finished], float]
    aggregation: Aggregation


TERMINALS: dict[str, Terminal] = {}
OBJECTIVES: dict[str, Objective] = {}


def require_unused_name(name: str, owners: Mapping[str, str]) -> None:
    """Raise if `name` equals a key of `owners` in any letter case. Each value describes what has that name."""
    for other, owner in owners.items():
        if other.casefold() == name.casefold():
            raise InputError(
                f"the name {quote_value(name)} is taken: {quote_value(other)} is {owner}; rename the function"
            )


def _is_built_in(function: Callable[..., Any]) -> bool:
    return function.__module__.startswith("paretoshop.")


def _validate_name(function: Callable[..., Any], kind: str, registry: dict[str, Any], reserved: dict[str, str]) -> str:
    """Return the function's name. A user's function may be redefined, as when a notebook cell is rerun."""
    name = function.__name__
    if not re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII):
        raise InputError(f"the name {quote_value(name)} cannot be typed in a rule; rename the function")
    for other, entry in registry.items():
        if _is_built_in(entry.function):
            require_unused_name(name, {other: f"a built-in {kind}"})
        elif other != name:
            require_unused_name(name, {other: f"another {kind}"})
    if not _is_built_in(function):
        require_unused_name(name, reserved)
    return name


def define_terminal[Function: Callable[..., Any]](
    *terminal_sets: str, requirement: str = ""
) -> Callable[[Function], Function]:
    def register(function: Function) -> Function:
        name = _validate_name(function, "terminal", TERMINALS, _RESERVED_TERMINAL_NAMES)
        if name not in TERMINALS and len(TERMINALS) == MAX_TERMINALS:
            raise InputError(f"cannot register {quote_value(name)}: there can be {MAX_TERMINALS} terminals at most")
        TERMINALS[name] = Terminal(inline(function), terminal_sets, requirement)
        return function

    return register


def terminal[Function: Callable[..., Any]](function: Function) -> Function:
    """Register a function as a terminal, under the function's name.

    Rules can then use that name, and the `auto` method learns with it.

    Parameters
    ----------
    function
        Takes one `Candidate` and returns a number. Numba must be able to compile it without allocating memory.

    Returns
    -------
    Callable
        `function` itself, so that this can be used as a decorator.

    Raises
    ------
    InputError
        If the name is not an ASCII identifier that starts with a letter; if it is reserved or taken, in any letter
        case; or if there are already 63 terminals. A user's terminal may be redefined under the same name.
    """
    return define_terminal("auto")(function)


def objective[Function: Callable[..., Any]](over: Aggregation) -> Callable[[Function], Function]:
    """Return a decorator that registers a function as an objective to minimise, under the function's name.

    The function takes one `Finished` job and returns a number. Numba must be able to compile it without allocating
    memory.

    Parameters
    ----------
    over
        How the values of the jobs after the warm-up are aggregated: "max", "mean" or "sum".

    Returns
    -------
    Callable
        A decorator that returns the function itself.

    Raises
    ------
    InputError
        If `over` has another value. The decorator raises it if the name is not an ASCII identifier that starts with a
        letter, or is taken by another objective or a result column, in any letter case.
    """
    if over not in ("max", "mean", "sum"):
        raise InputError(f'write @objective("max"), @objective("mean") or @objective("sum"), not {quote_value(over)}')

    def register(function: Function) -> Function:
        name = _validate_name(function, "objective", OBJECTIVES, _RESERVED_OBJECTIVE_NAMES)
        OBJECTIVES[name] = Objective(inline(function), over)
        return function

    return register


def replace_registry(terminals: dict[str, Terminal], objectives: dict[str, Objective]) -> None:
    """Replace this process's definitions with those received from another process."""
    for function in (entry.function for entry in (*terminals.values(), *objectives.values())):  # type: ignore[attr-defined]
        if not _is_built_in(function):
            inline(function)
    TERMINALS.clear()
    OBJECTIVES.clear()
    TERMINALS.update(terminals)
    OBJECTIVES.update(objectives)


def _describe_compiled_content(item: Any, seen: set[int]) -> Any:
    """Return what Numba would compile in: the bytecode, the constants and the referenced globals, recursively."""
    item = getattr(item, "py_func", item)
    if isinstance(item, CodeType):
        return item.co_code, item.co_names, [_describe_compiled_content(constant, seen) for constant in item.co_consts]
    if isinstance(item, FunctionType):
        if id(item) in seen or (item.__module__ or "").startswith("paretoshop."):
            return _describe_compiled_content(item.__code__, seen)
        seen.add(id(item))
        closure_variables = inspect.getclosurevars(item)
        referenced = {**closure_variables.globals, **closure_variables.nonlocals}
        for name, module in list(referenced.items()):
            if isinstance(module, ModuleType):
                referenced[name] = None
                referenced |= {
                    f"{name}.{key}": vars(module)[key] for key in item.__code__.co_names if key in vars(module)
                }
        parts = [
            (name, _describe_compiled_content(referenced_value, seen))
            for name, referenced_value in sorted(referenced.items())
        ]
        return _describe_compiled_content(item.__code__, seen), item.__defaults__, parts
    return item.__name__ if isinstance(item, ModuleType) else pickle.dumps(item)


def compute_fingerprint(function: Callable[..., Any], with_globals: bool = True) -> str:
    content = _describe_compiled_content(function if with_globals else function.__code__, set())
    return hashlib.sha256(repr(content).encode()).hexdigest()[:16]


class _DefinitionsType(types.Dummy):  # type: ignore[misc]
    """A Numba type with no data. Its name holds the fingerprint."""


register_model(_DefinitionsType)(models.OpaqueModel)
unbox(_DefinitionsType)(lambda kind, pointer, context: NativeValue(pointer))


class Definitions:
    """A snapshot of the registry. Passing it to a kernel selects the specialisation compiled for it."""

    def __init__(self) -> None:
        self.terminals = dict(TERMINALS)
        self.objectives = dict(OBJECTIVES)
        functions = [entry.function for entry in TERMINALS.values()] + [entry.function for entry in OBJECTIVES.values()]
        content = [(function.__name__, _describe_compiled_content(function, set())) for function in functions]
        aggregations = [entry.aggregation for entry in OBJECTIVES.values()]
        self.fingerprint = hashlib.sha256(repr((content, aggregations)).encode()).hexdigest()[:16]
        self._numba_type_ = _DefinitionsType(f"definitions_{self.fingerprint}")
        _DEFINITIONS_BY_TYPE[self._numba_type_] = self

    def generate_terminal_function(self, candidate_count: int) -> Any:
        """Return the implementation of `fill_terminals` for a tuple of `candidate_count` candidates."""
        entries = list(self.terminals.values())
        candidates = [f"c{lane}" for lane in range(candidate_count)]
        lines = [f"{', '.join(candidates)}, = candidates"]
        for index in range(len(entries)):
            if index == PAPER_TERMINAL_COUNT:  # an early exit saves most rules half of the bit tests
                lines.append(f"if not terminal_mask >> {index}: return")
            values = ", ".join(f"value{index}({candidate})" for candidate in candidates)
            lines.append(f"if terminal_mask & {1 << index}:")
            lines.append(f"    store(registers, position, pack({values}))")
            lines.append(f"    position += {WIDTH}")
        return _generate_function(fill_terminals, entries, lines)

    def generate_objective_function(self) -> Any:
        """Return the implementation of `accumulate_objectives`."""
        entries = list(self.objectives.values())
        lines = []
        for index, entry in enumerate(entries):
            if entry.aggregation == "max":
                lines.append(f"totals[{index}] = max(totals[{index}], value{index}(job))")
            else:
                lines.append(f"totals[{index}] += value{index}(job)")
        return _generate_function(accumulate_objectives, entries, lines)


_DEFINITIONS_BY_TYPE: dict[Any, Definitions] = {}


def fill_terminals(
    definitions: Definitions, terminal_mask: int, registers: Floats, position: int, candidates: tuple[Candidate, ...]
) -> None:
    """Store the candidates' values of each terminal in `terminal_mask`, from `registers[position]`. Kernels only."""
    raise NotImplementedError


def accumulate_objectives(definitions: Definitions, job: Finished, totals: Floats) -> None:
    """Add `job` to each objective's running maximum or sum in `totals`. Kernels only."""
    raise NotImplementedError


def _generate_function(stub: Callable[..., None], entries: list[Any], lines: list[str]) -> Any:
    """Return a function with the parameters of `stub` and the body `lines`, in which `value<i>` calls `entries[i]`.

    No user text enters the generated source.
    """
    scope = {"pack": pack, "store": store} | {f"value{index}": entry.function for index, entry in enumerate(entries)}
    header = f"def {stub.__name__}({', '.join(inspect.signature(stub).parameters)}):"
    exec("\n    ".join([header, *lines]), scope)
    return scope[stub.__name__]


def _require_compilable(kind: str, entries: Mapping[str, Terminal | Objective], argument_type: Any) -> None:
    """Compile each user function by itself, so that an error names it instead of the simulator's call stack."""
    context = cpu_target.typing_context
    for name, entry in entries.items():
        if _is_built_in(entry.function):
            continue
        label = f"the {kind} {quote_value(name)}"
        try:
            signature = context.resolve_function_type(context.resolve_value_type(entry.function), (argument_type,), {})
        except KeyError as error:  # how Numba reports an unknown field of a record
            raise InputError(f"{label} reads the unknown field {error}") from None
        except Exception as error:
            raise InputError(f"Numba cannot compile {label}: {_summarize_typing_error(error)}") from error
        if not isinstance(signature.return_type, types.Integer | types.Float | types.Boolean):
            raise InputError(f"{label} must always return a number, not {signature.return_type}")


def _summarize_typing_error(error: Exception) -> str:
    """Return the innermost cause in Numba's message, which nests one section for each enclosing call."""
    lines = [line.strip() for line in str(error).rpartition("Failed in nopython mode pipeline")[2].splitlines()]
    cause = next((line for line in lines if line and not line.startswith("(step:")), type(error).__name__)
    return textwrap.shorten(cause.partition(" of type ")[0], _MAX_CAUSE_LENGTH)


@overload(fill_terminals, jit_options=INLINE_OPTIONS, strict=False)
def _fill_terminals(definitions: Any, terminal_mask: Any, registers: Any, position: Any, candidates: Any) -> Any:
    snapshot = _DEFINITIONS_BY_TYPE[definitions]
    _require_compilable("terminal", snapshot.terminals, candidates[0])
    return snapshot.generate_terminal_function(len(candidates))


@overload(accumulate_objectives, jit_options=INLINE_OPTIONS, strict=False)
def _accumulate_objectives(definitions: Any, job: Any, totals: Any) -> Any:
    snapshot = _DEFINITIONS_BY_TYPE[definitions]
    _require_compilable("objective", snapshot.objectives, job)
    return snapshot.generate_objective_function()
