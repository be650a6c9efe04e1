"""The public functions, which `paretoshop` exports. Each imports the heavy libraries only when it is called."""

from paretoshop.api.analysis import compare, explain
from paretoshop.api.commitments import quote, risk
from paretoshop.api.inputs import describe, random_order_book, random_routed_shop, read, read_schedule, read_schedules
from paretoshop.api.outputs import results_folder, write, write_examples, write_handout, write_shop, write_template
from paretoshop.api.planning import check, plan, replan, retime
from paretoshop.api.q_tables import read_q_table, train_q_table, write_q_table
from paretoshop.api.rules import drivers, export_rules, learn, simulate

__all__ = [
    "check",
    "compare",
    "describe",
    "drivers",
    "explain",
    "export_rules",
    "learn",
    "plan",
    "quote",
    "random_order_book",
    "random_routed_shop",
    "read",
    "read_q_table",
    "read_schedule",
    "read_schedules",
    "replan",
    "results_folder",
    "retime",
    "risk",
    "simulate",
    "train_q_table",
    "write",
    "write_examples",
    "write_handout",
    "write_q_table",
    "write_shop",
    "write_template",
]
