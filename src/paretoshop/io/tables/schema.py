"""The schemas of all tables: column names, alternative spellings, and the help text of the template."""

from dataclasses import replace

from paretoshop.io.parsers.weekdays import GERMAN_DAY_NAMES
from paretoshop.io.tables.log_schema import define_log_schema
from paretoshop.io.tables.schema_types import (
    Schema,
    define_datetime,
    define_duration,
    define_number,
    define_power,
    define_text,
)
from paretoshop.io.tables.shared_columns import (
    ACTIVE,
    END_NAMES,
    FAMILY_FALLBACKS,
    JOB_FALLBACKS,
    JOB_NAMES,
    MACHINE_FALLBACKS,
    MACHINE_NAMES,
    OPERATION_COLUMNS,
    OPTIONAL_MACHINE,
    PRODUCT_NAMES,
    PROGRESS_COLUMNS,
    RATE_PATTERN,
    START_NAMES,
    STATUS,
    STEP_FALLBACKS,
    define_machine_column,
)

# Prefixes of the column names that the reader derives from headers.
ATTRIBUTE_PREFIX = "attribute "  # in jobs and operations: the value of an attribute of the setups
INITIAL_PREFIX = "initial "  # in machines: the value of that attribute at the start
TOOL_PREFIX = "resource in "  # in machines, jobs and operations: names of resources, under a header like Mould
AMOUNT_PREFIX = "amount of "  # likewise: amounts of the resource that follows the prefix

WEEKDAY_COLUMNS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
PRICE_PATTERN = r"\b(price|prices|preis|prijs|prix|precio|spotprice)\b|\[.*(/|per) ?[kmg]wh\]"

_DAY_COLUMNS = (
    define_text(
        "days", "Like Mon-Fri, or Sat, Sun. Blank: every day.", "day, weekdays, weekday", "day of week, days of week"
    ),
    *(define_text(name, synonyms=name[:3], fallbacks=f"{name[:4]}, {name[:5]}") for name in WEEKDAY_COLUMNS),
)

MACHINES = Schema(
    "machines",
    (
        define_text("machine", "The machine's name. Required.", f"{MACHINE_NAMES}, name", MACHINE_FALLBACKS, True),
        define_text("group", "A name by which jobs can ask for any of several machines.", fallbacks="machine group"),
        define_number(
            "count", "How many such machines there are. Blank: 1.", fallbacks="number of machines, machine count"
        ),
        define_number("speed", "Times are divided by this. Blank: 1.", fallbacks="speed factor"),
        define_number("efficiency"),
        define_number("output_rate", pattern=RATE_PATTERN),
        define_power(
            "power", "Power drawn while working; in kW if the shop has dates. Blank: 0.", fallbacks="rated power, kw"
        ),
        define_power(
            "idle_power",
            "Power drawn while on but waiting or being set up. Blank: 0.",
            fallbacks="standby power, standby",
        ),
        define_text("initial_family", "The family that the machine is set up for at the start."),
        define_text("requires", "Secondary resources for every step on this machine, like Operators*0.5."),
        define_text("setup_requires", "Secondary resources for every setup on this machine."),
        define_text("service_requires", "Secondary resources for every service of this machine."),
        define_duration(
            "service_every", "Time from one service until the next one's window opens. Blank: no services."
        ),
        define_duration("service_window", "How long the window stays open. At least the service's duration."),
        define_duration("service_duration", "How long a service takes."),
        define_power("service_power", "Power drawn during a service. Blank: the idle power."),
        define_number("service_weight", "What one time unit of an early or late service adds to tardiness. Blank: 1."),
        define_text(
            "service_rule",
            "firm (or blank): no job starts once a window has closed. soft: only the penalty. strict: always on time.",
        ),
        define_text(
            "service_basis",
            "elapsed (or blank): from the end of the previous service. fixed: a grid. running: processing time only.",
        ),
        define_datetime("last_service", "When the latest service ended. Blank: at the start."),
        define_duration(
            "breakdown_every", "Mean time between random failures, for simulate and learn.", fallbacks="mtbf"
        ),
        define_duration("breakdown_duration", "Mean time that a repair takes.", fallbacks="mttr"),
        ACTIVE,
    ),
    ("machine", "resources", "resource"),
)
JOBS = Schema(
    "jobs",
    (
        define_text("job", "The job's name. Required.", JOB_NAMES, f"{JOB_FALLBACKS}, name, id", required=True),
        define_text("job_line"),
        define_datetime(
            "release",
            "The earliest start. Blank: at once.",
            "release date, release time, arrival",
            "earliest start, released, available from, earliest start date, material available, material ready",
        ),
        define_datetime(
            "due",
            "When the job should be done. A date alone means the end of that day. Blank: never late.",
            "due date, due time, deadline",
            "delivery date, req delivery date, requested delivery date, promised date, ship date, required date, "
            "need date, need by, due by, date due, required by, promise date, req date, reqd date, requested date",
        ),
        define_number("weight", "What one time unit of lateness counts. Blank: 1."),
        define_text("priority", fallbacks="prio, order priority, urgency"),
        define_number(
            "quantity",
            "How many units, for unit_time. Blank: 1.",
            "qty",
            "order quantity, order qty, ordered, qty ordered, quantity ordered, planned qty, planned quantity, "
            "qty to produce, quantity to produce, qty to manufacture, pieces, pcs",
        ),
        define_text(
            "product", "Use this product's rows in operations, if the job has no work of its own.", "", PRODUCT_NAMES
        ),
        define_text("family", "Decides the setups. Blank: the product.", fallbacks=FAMILY_FALLBACKS),
        define_text("after", "The jobs that must be complete before this one starts, joined by |."),
        define_text("before"),
        define_number("step", fallbacks=STEP_FALLBACKS),
        *OPERATION_COLUMNS,
        *PROGRESS_COLUMNS,
        define_text("pinned", "yes: when re-planning, the job keeps its machine and start."),
        define_text("pinned_machine", "The job must run on this machine."),
        define_datetime("pinned_start", "The job must start exactly then."),
    ),
    ("job", "orders", "order book", "order", "sales order", "sales orders", "work orders"),
)
OPERATIONS = Schema(
    "operations",
    (
        define_text("job", "The job this row belongs to. Give this or product.", JOB_NAMES, JOB_FALLBACKS),
        define_text("product", "The product whose routing this row belongs to.", fallbacks=PRODUCT_NAMES),
        define_number(
            "step",
            "Steps run in order of this number. Rows with one number are alternatives. Blank: 1.",
            fallbacks=f"{STEP_FALLBACKS}, sequence, sequence id, sequence no, sequence number, seq, seq no",
        ),
        *OPERATION_COLUMNS,
        define_text("family", "Decides this step's setups. Blank: the job's.", fallbacks=FAMILY_FALLBACKS),
        *PROGRESS_COLUMNS,
        define_text("pinned", "yes: when re-planning, this step keeps its machine and start."),
        define_text("pinned_machine", "This step must run on this machine."),
        define_datetime("pinned_start", "This step must start exactly then."),
    ),
    ("operation", "routings", "routing"),
)
SETUPS = Schema(
    "setups",
    (
        OPTIONAL_MACHINE,
        define_text(
            "attribute",
            "The column of jobs or operations that from and to refer to, like Colour. Blank: the family.",
            fallbacks="setup attribute, characteristic",
        ),
        define_text("from", "The family that ran before. Blank: any other.", "from family"),
        define_text("to", "The family that runs next. Blank: any other.", "to family"),
        define_duration(
            "time",
            "How long the change takes. The most specific row wins; no row means none.",
            "duration, setup time, setup, changeover time",
            "changeover, minutes, hours",
            required=True,
        ),
        define_text("time_unit"),
        ACTIVE,
    ),
    hints=("setup", "changeover"),
)
TRANSPORT = Schema(
    "transport",
    (
        define_text("from", "A machine, a group, or IN for the entry.", required=True),
        define_text("to", "A machine, a group, or OUT for the exit.", required=True),
        define_duration("time", "How long the trip takes in this direction. No row: 0.", "duration", required=True),
        define_text("time_unit"),
    ),
)
SHIFTS = Schema(
    "shifts",
    (
        OPTIONAL_MACHINE,
        _DAY_COLUMNS[0],
        # In a price file, FR would be a country.
        *(
            replace(column, fallbacks=(*column.fallbacks, column.name[:2], german, german[:2]))
            for column, german in zip(_DAY_COLUMNS[1:], GERMAN_DAY_NAMES, strict=True)
        ),
        define_datetime(
            "start",
            "A time of day, like 06:00. A machine with no row is always open.",
            START_NAMES,
            "shift start, from time, time from, working hours, hours, time, times",
            required=True,
        ),
        define_datetime(
            "end",
            "A time of day. A night shift belongs to the day it starts.",
            END_NAMES,
            "shift end, to time, time to",
        ),
        define_datetime("date", "The shift holds on this date only. Blank: every week.", fallbacks="shift date"),
        define_datetime("valid_from", fallbacks="effective from, from date, date from"),
        define_datetime(
            "valid_to", synonyms="valid until", fallbacks="effective to, effective until, to date, date to"
        ),
        ACTIVE,
    ),
    hints=("shift", "workinghours", "openinghours"),
)
SECONDARY_RESOURCES = Schema(
    "secondary_resources",
    (
        define_text(
            "resource",
            "An operator, crew, tool or mould. Rows of one resource add up.",
            fallbacks="resource name, resource id, tool, tool no, tool id, mould, mould no, mould id, "
            "mold, mold no, mold id, die, fixture, operator, worker, employee, person, crew, name",
            required=True,
        ),
        define_text(
            "group",
            "A name by which steps can ask for any of several resources. Join several skills by | or commas.",
            fallbacks="groups, resource group, skill, skills",
        ),
        define_number("capacity", "How many there are. Blank: 1.", fallbacks="count, quantity, qty, copies, headcount"),
        *(column for column in SHIFTS.columns if column.name not in ("machine", "start")),
        define_datetime(
            "start",
            "When its working hours begin, like 06:00. Blank: always available.",
            f"{START_NAMES}, working hours",
            "shift start, from time, time from",
        ),
    ),
)
DOWNTIME = Schema(
    "downtime",
    (
        replace(OPTIONAL_MACHINE, synonyms=tuple(name for name in OPTIONAL_MACHINE.synonyms if name != "resource")),
        define_text("resource", "A secondary resource that is absent or in repair, in place of a machine."),
        define_datetime("start", "When the machine closes.", f"{START_NAMES}, from date, from time", "period"),
        define_datetime(
            "end", "When it opens again. A date alone means the end of that day.", f"{END_NAMES}, to date, to time"
        ),
        define_datetime("date", synonyms="day"),
        define_duration("duration", fallbacks="length, hours, minutes"),
        STATUS,
        ACTIVE,
    ),
    ("holidays", "holiday", "public holidays", "bank holidays", "plant holidays", "closures"),
    hints=("downtime",),
)
TARIFF = Schema(
    "tariff",
    (
        *_DAY_COLUMNS,
        define_datetime(
            "start",
            "A date and time; or a time of day, for a price that repeats. Blank: the price at all other times.",
            START_NAMES,
            "valid from, delivery start, period start, interval start, mtu, delivery period, period, interval, "
            "time interval, timestamp, datetime, time, hours, hour, hour ending",
        ),
        define_datetime(
            "end",
            "Of the same kind as start. Blank: until the next start.",
            END_NAMES,
            "valid to, valid until, delivery end, period end, interval end",
        ),
        define_datetime("date", fallbacks="delivery date, delivery day"),
        define_number(
            "price", "For each kWh.", "price per kwh", "rate, tariff, cost", required=True, pattern=PRICE_PATTERN
        ),
        define_text("price_unit", fallbacks="unit, units, uom"),
        define_text("currency"),
    ),
    ("energy prices", "electricity prices"),
    hints=("tariff",),
)
SETTINGS = Schema(
    "settings",
    (
        define_text(
            "setting",
            "start, horizon, time_unit, timezone, date_order, power_on, power_limit, priority_order, hidden_rows, "
            "missing_predecessors, combine_setups or log_alternatives.",
            required=True,
        ),
        define_text(
            "value",
            "start, horizon: a date. time_unit: seconds, minutes, hours or days. timezone: like Europe/Brussels. "
            "date_order: dmy or mdy. power_on: first or start. priority_order: ascending (1 is the most urgent) or "
            "descending. hidden_rows: skip or include. power_limit: the most that all machines may draw together. "
            "missing_predecessors: error or skip. combine_setups: sum or max. log_alternatives: none or group.",
            required=True,
        ),
    ),
)
LOG = define_log_schema({column.name: column for column in JOBS.columns})
PLANT_TABLES = (SECONDARY_RESOURCES, SETUPS, TRANSPORT, SHIFTS, DOWNTIME, TARIFF)
SHOP_TABLES = (MACHINES, JOBS, OPERATIONS, *PLANT_TABLES, SETTINGS, LOG)
SHIFT_TABLES = (SHIFTS, SECONDARY_RESOURCES)
CALENDAR_TABLES = (*SHIFT_TABLES, DOWNTIME, TARIFF)

COLUMNS = Schema(
    "columns",
    (define_text("sheet"), define_text("header", required=True), define_text("means", required=True)),
    ("mapping", "column mapping"),
)
SCHEDULE = Schema(
    "schedules",
    (
        define_text("plan"),
        define_machine_column("", required=True),
        define_text("kind"),
        define_text("job", synonyms=JOB_NAMES, required=True),
        define_number("step"),
        define_datetime("start", fallbacks="start time, start date", required=True),
        define_datetime("end", fallbacks="end time, end date", required=True),
        define_text("uses"),
    ),
    ("schedule",),
)
RULES = Schema(
    "rules", (define_text("id"), define_text("routing", required=True), define_text("sequencing", required=True))
)
