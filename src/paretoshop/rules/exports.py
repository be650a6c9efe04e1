"""Exports rule pairs as text, Python, Excel formulas, LaTeX and SVG."""

from collections.abc import Callable, Mapping

from paretoshop.io.formats.cells import format_column_letters
from paretoshop.rules.drawing import draw_tree_svg
from paretoshop.rules.printer import format_infix
from paretoshop.rules.tree import Rule, RulePair, fold_tree, list_terminals

_EXCEL_MAX_FUNCTION_DEPTH = 64
# Excel allows 8,192 characters. No number, operator or cell address takes over 24, even when filled to the last row.
_EXCEL_MAX_TOKENS = 8192 // 24
_EXCEL_FUNCTIONS = {"/": "IFERROR(({})/({}),1)", "min": "MIN({},{})", "max": "MAX({},{})"}

_PYTHON_PREAMBLE = '''"""Dispatching rules. Score every candidate, and pick the lowest.

Routing ties go to the machine listed first; sequencing ties go to the job released first.
"""


def _div(a, b):
    return a / b if b else 1.0


def _score(value):
    return value if value == value else float("inf")
'''


def export_python(pair: RulePair, descriptions: Mapping[str, str]) -> str:
    """Return a module whose functions `routing` and `sequencing` take terminals as keywords, ignoring unused ones."""
    parts = [_PYTHON_PREAMBLE]
    for kind, rule in zip(RulePair._fields, pair, strict=True):
        names = list_terminals(rule)
        comments = [f"    # {name}: {' '.join(descriptions[name].split())}" for name in names]
        call_templates = {"/": "_div({}, {})", "min": "min({}, {})", "max": "max({}, {})"}
        # `repr` keeps integral constants as floats; Python's integer arithmetic would round differently.
        body = format_infix(rule, call_templates, format_constant=repr)
        signature = ", ".join(["*", *names, "**_"] if names else ["**_"])
        parts.append("\n".join([f"def {kind}({signature}):", *comments, f"    return _score({body})\n"]))
    return "\n\n".join(parts)


def format_excel_formula(rule: Rule, cells: Mapping[str, str]) -> str:
    """`cells` gives each terminal's cell, such as B2."""
    return "=" + format_infix(rule, _EXCEL_FUNCTIONS, {symbol: symbol for symbol in "+-*"}, cells.__getitem__)


def _split_for_excel(rule: Rule, parts: dict[str, Rule]) -> Rule:
    """Move subtrees into `parts` until every formula is within Excel's limits. Their names replace them as leaves."""

    def join_operands(operator: str, left: tuple[Rule, int], right: tuple[Rule, int]) -> tuple[Rule, int]:
        operands: list[tuple[Rule, int]] = []
        for subtree, depth in (left, right):
            if depth == _EXCEL_MAX_FUNCTION_DEPTH or len(subtree) >= _EXCEL_MAX_TOKENS // 2:
                name = f"part {len(parts) + 1}"
                parts[name] = subtree
                operands.append(((name,), 0))
            else:
                operands.append((subtree, depth))
        (first, first_depth), (second, second_depth) = operands
        return (operator, *first, *second), max(first_depth, second_depth) + (operator in _EXCEL_FUNCTIONS)

    return fold_tree(rule, lambda token: ((token,), 0), join_operands)[0]


def format_latex(rule: Rule) -> str:
    call_templates = {"/": r"\frac{{{}}}{{{}}}", "min": r"\min\left({}, {}\right)", "max": r"\max\left({}, {}\right)"}

    def format_terminal(terminal: str) -> str:
        return r"\mathrm{" + terminal.replace("_", r"\_") + "}"

    def format_constant(value: float) -> str:
        digits, _, exponent = repr(value).removesuffix(".0").partition("e")
        text = rf"{digits} \cdot 10^{{{int(exponent)}}}" if exponent else digits
        return rf"\left({text}\right)" if exponent or value < 0 else text

    return format_infix(rule, call_templates, {"*": r" \cdot "}, format_terminal, format_constant, r"\left({}\right)")


def _export_text(pair: RulePair, descriptions: Mapping[str, str]) -> str:
    return f"routing:    {format_infix(pair.routing)}\nsequencing: {format_infix(pair.sequencing)}\n"


def _export_excel(pair: RulePair, descriptions: Mapping[str, str]) -> str:
    """Return a header and a formula row to paste at A1: the terminals, any parts of large rules, and both scores."""
    terminals = list_terminals(pair.routing + pair.sequencing)
    parts: dict[str, Rule] = {}
    rules = [_split_for_excel(rule, parts) for rule in pair]
    cells = {name: f"{format_column_letters(column)}2" for column, name in enumerate([*terminals, *parts])}
    formulas = [format_excel_formula(rule, cells) for rule in (*parts.values(), *rules)]
    return "\t".join([*cells, *RulePair._fields]) + "\n" + "\t".join([*["0"] * len(terminals), *formulas]) + "\n"


def _export_latex(pair: RulePair, descriptions: Mapping[str, str]) -> str:
    lines = [rf"\text{{{kind}}} &= {format_latex(rule)}" for kind, rule in zip(RulePair._fields, pair, strict=True)]
    return "\\begin{align*}\n" + " \\\\\n".join(lines) + "\n\\end{align*}\n"


EXPORTERS: dict[str, Callable[[RulePair, Mapping[str, str]], str]] = {
    "text": _export_text,
    "python": export_python,
    "excel": _export_excel,
    "latex": _export_latex,
    "svg": lambda pair, _: draw_tree_svg(*pair) + "\n",
}
