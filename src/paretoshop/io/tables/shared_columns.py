"""The columns and header spellings that several schemas share."""

from paretoshop.io.tables.schema_types import Column, define_duration, define_number, define_power, define_text

JOB_NAMES = "order, job id, job name, job no, order id, order no, order number"
JOB_FALLBACKS = (
    "work order, work order no, sales order, production order, production order no, prod order, prod order no, "
    "order nr, job number, reference, work order number, work order id, production order number, "
    "manufacturing order, shop order, wo, wo no, wo number, mo, mo no"
)
MACHINE_NAMES = "machines, machine id, machine name, resource"
MACHINE_FALLBACKS = (
    "machine no, machine nr, machine number, machine code, work center, work centre, workstation, "
    "work center no, work centre no, work center id, work center code, resource id, resource name, "
    "work ctr, wrk ctr, work cntr"
)
PRODUCT_NAMES = "item, article, part, part no, part number, sku, item no, item number, item code, product code"
STEP_FALLBACKS = (
    "step no, step nr, step number, step id, op no, op nr, op number, op seq, oper no, operation no, operation nr, "
    "operation number, operation sequence, operation seq, routing step, process step"
)
FAMILY_FALLBACKS = "setup family, setup group"
START_NAMES = "from, begin, start time, start date, starts"
END_NAMES = "to, until, finish, end time, end date, ends"
_TIME_WORD = r"(s|sec|secs|seconds?|min|mins|minutes?|h|hr|hrs|hours?|days?)"
_PIECE_WORD = r"(pc|pcs|pieces?|parts?|units?|items?|ea|each|qty|stk)"
RATE_PATTERN = rf"\[{_PIECE_WORD} ?(/|per) ?{_TIME_WORD}\]"


def define_machine_column(help: str, required: bool = False) -> Column:
    return define_text("machine", help, MACHINE_NAMES, MACHINE_FALLBACKS, required)


OPTIONAL_MACHINE = define_machine_column("A machine, a group, or several joined by |. Blank: all machines.")
ACTIVE = define_text("active", fallbacks="enabled, is active, in use")
STATUS = define_text("status", fallbacks="order status, job status, work order status, operation status, system status")
OPERATION_COLUMNS = (
    define_machine_column("A machine, a group, or several joined by |. Blank: any machine."),
    define_duration(
        "time",
        "Working time at speed 1.",
        "duration, processing time",
        "run time, process time, machine time, expected duration, planned duration, run, hours, minutes",
    ),
    define_duration(
        "unit_time",
        "Working time for each unit of the job's quantity, or for each batch. Added to time.",
        "time per unit",
        "duration per unit, time per piece, run time per unit, run time per piece, cycle time, cycle, "
        "time per cycle, time per shot, time per batch",
        pattern=rf"^(?!set ?up).*\[{_TIME_WORD} ?(/|per) ?({_PIECE_WORD}|shot|cycle|batch)\]",
    ),
    define_duration("setup_time", "A fixed time for preparation, added to time.", fallbacks="setup, fixed time"),
    define_number(
        "batch_size",
        "How many units one unit_time makes, such as a mould's cavities. Blank: 1.",
        fallbacks="cavities, cavity, cavity count, no of cavities, number of cavities, pieces per cycle, "
        "parts per cycle, pcs per cycle, pieces per shot, parts per shot, pcs per shot, pieces per batch, "
        "parts/cycle, pieces/cycle, pcs/cycle, parts/shot, pieces/shot, pcs/shot",
    ),
    define_number("output_rate", pattern=RATE_PATTERN),
    define_number("efficiency"),
    define_text("time_unit", fallbacks="duration unit, time uom"),
    define_power("power", "Power drawn during this work. Blank: the machine's."),
    define_duration("wait", "Time after this work, on no machine, for curing or outside processing. Blank: 0."),
    define_text(
        "splittable",
        "no: this work may not pause over a break. Blank: yes.",
        fallbacks="interruptible, preemptive, preemptable, may pause, can pause",
    ),
    define_text("requires", "Secondary resources for this work, like Operators*0.5 + Mould 7|Mould 8."),
    STATUS,
    ACTIVE,
)
PROGRESS_COLUMNS = (
    define_number(
        "done",
        "How much of the quantity is finished, or yes for all.",
        fallbacks="quantity done, qty done, qty completed, completed qty, quantity completed, completed quantity, "
        "qty produced, produced qty, quantity produced, produced quantity, finished quantity, finished qty, "
        "qty complete, quantity complete, qty compl, compl qty, qty finished, good qty, qty good, good quantity, "
        "produced, percent complete, progress, complete, completed",
    ),
    define_number(
        "remaining",
        fallbacks="remaining quantity, remaining qty, qty remaining, quantity remaining, open qty, open quantity, "
        "qty open, outstanding qty, outstanding quantity, balance qty",
    ),
)
