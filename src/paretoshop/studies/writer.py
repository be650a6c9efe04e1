"""Writes a study's tables as CSV and LaTeX, and its report."""

import re
from collections.abc import Sequence
from typing import Any

from paretoshop.io.formats.text_writer import CellGrid, convert_to_grid, format_csv
from paretoshop.io.output_directory import write_atomic
from paretoshop.studies.metrics import METRICS
from paretoshop.studies.results import StudyResult
from paretoshop.studies.statistics import BETTER, WORSE

_MAX_SLUG_LENGTH = 50
_LATEX_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {
        BETTER: r"$\uparrow$",
        WORSE: r"$\downarrow$",
        "|": r"$\mid$",
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "[": "{[}",
        "*": "{*}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "×": r"$\times$",
        "\n": " ",
        "\r": " ",
    }
)


def write_study(result: StudyResult, include_report: bool) -> None:
    """Every file is derived from the stored runs, and replaces that of an earlier call."""
    output_directory = result.output_directory
    tables = result.study.design.tables
    write_atomic(output_directory / "results.csv", format_csv(convert_to_grid(result.records())))
    write_atomic(output_directory / "summary.csv", format_csv(_create_summary_table(result)))
    write_atomic(output_directory / "fronts.csv", format_csv(_create_front_table(result)))
    for stem, table in result.rule_tables.items():
        write_atomic(output_directory / f"{stem}.csv", format_csv(table.rows))
    for name in result.metric_names:
        write_atomic(output_directory / f"{name}.tex", _format_latex_table(result, METRICS[name].title, [name]))
    slugs = [_create_slug(title) for title in tables]
    for index, (title, metric_names) in enumerate(tables.items()):
        slug = slugs[index]
        if slugs.count(slug) > 1:
            slug += f"_{index + 1}"
        write_atomic(output_directory / f"table-{slug}.tex", _format_latex_table(result, title, metric_names))
    if include_report:
        from paretoshop.studies.report import render_report

        write_atomic(output_directory / "report.html", render_report(result))


def _create_slug(title: str) -> str:
    return re.sub(r"[\W_]+", "-", title.lower()).strip("-").removeprefix("table-")[:_MAX_SLUG_LENGTH]


def _create_summary_table(result: StudyResult) -> CellGrid:
    return convert_to_grid(
        [
            {
                "metric": metric_name,
                "case": case_name,
                "method": label,
                "runs": summary.run_count,
                "mean": summary.mean,
                "deviation": summary.standard_deviation,
                "p": summary.p_value,
                "a12": summary.a12,
                "mark": summary.mark,
            }
            for metric_name, summaries in result.summaries.items()
            for (case_name, label), summary in summaries.items()
        ]
    )


def _create_front_table(result: StudyResult) -> CellGrid:
    rows = []
    for case in result.cases:
        for label, seed, run in case.iterate_runs():
            for index, point in enumerate(run["points"]):
                row: dict[str, Any] = {"case": case.name, "method": label, "seed": seed}
                row.update(zip(case.objectives, point, strict=True))
                if "rules" in run:
                    row["routing"], row["sequencing"] = run["rules"][index]
                rows.append(row)
    return convert_to_grid(rows)


def _escape_latex(text: str) -> str:
    return text.translate(_LATEX_ESCAPES)


def _format_latex_table(result: StudyResult, title: str, metric_names: Sequence[str]) -> str:
    """Return one table with a section for each metric. It requires no LaTeX package."""
    column_count = len(result.labels) + 1
    caption = _escape_latex(" ".join([f"{title}.", *result.legend]))
    lines = [
        r"\begin{table}",
        r"\centering\scriptsize",
        rf"\caption{{{caption}}}",
        rf"\begin{{tabular}}{{{'l' * column_count}}}",
    ]
    for name in metric_names:
        heading = rf"\multicolumn{{{column_count}}}{{l}}{{\textbf{{{_escape_latex(METRICS[name].title)}}}}} \\"
        header, *rows = (" & ".join(map(_escape_latex, row)) + r" \\" for row in result.table(name))
        lines += [r"\hline", heading, header, r"\hline", *rows]
    return "\n".join([*lines, r"\hline", r"\end{tabular}", r"\end{table}", ""])
