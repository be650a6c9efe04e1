"""Word lists that indicate the subject of an unrecognised column."""

from paretoshop.io.tables.headers import split_words


def _split_to_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


# A header is descriptive if its last noun is in _DESCRIPTIVE_NOUNS, or any of its words is in _DESCRIPTIVE_WORDS.
_DESCRIPTIVE_NOUNS = _split_to_set(
    "owner customer client note notes comment comments remark remarks description desc text reason contact supplier "
    "vendor salesperson planner manufacturer model department location site address drawing revision serial "
    "reference ref supervisor foreman leader manager rep kunde bemerkung kommentar beschreibung bezeichnung"
)
_DESCRIPTIVE_WORDS = _split_to_set(
    "created creation updated modified changed entered entry exported printed published purchased installed built "
    "invoice invoiced payment paid actual late overdue delay age slack lead warranty"
)
_ORDER_DATES = (["order", "date"], ["po", "date"], ["document", "date"], ["posting", "date"], ["ordered", "on"])
GENERIC_NOUNS = _split_to_set("id no nr number name code")
MONEY_WORDS = _split_to_set("price cost value amount revenue margin total eur usd gbp weight mass length width height")

QUANTITY_WORDS = _split_to_set("qty quantity pieces pcs units count amount volume menge anzahl stückzahl")
BATCH_WORDS = _split_to_set(
    "batch lot cavity cavities cav nests impressions losgröße kavitäten nester up stroke shot cycle"
)
OPERATION_WORDS = _split_to_set("step op oper operation sequence seq stage activity vorgang arbeitsgang")
COMPLETION_WORDS = _split_to_set("completed finished closed shipped delivered cancelled canceled deleted")
CLOSED_SHIFT_WORDS = _split_to_set("break lunch pause closed off holiday downtime maintenance nonworking")
LOSS_WORDS = _split_to_set("scrap yield oee efficiency utilisation utilization availability performance speed")
PROGRESS_WORDS = _split_to_set("done complete completed finished produced made remaining open left")
# These indicate progress only in a header that also has one of QUANTITY_WORDS.
REPORTED_QUANTITY_WORDS = _split_to_set("compl cmpl comp confirmed conf reported booked good rem bal balance")
WORK_CENTER_WORDS = _split_to_set("wc workcenter workcentre workctr workcell workplace arbeitsplatz")
CENTER_WORDS = _split_to_set("center centre ctr cntr cell station")
ABSENCE_WORDS = _split_to_set("absence absences absent sick sickness leave vacation vacations")
OUTSIDE_WORDS = _split_to_set("outside external subcon subcontract subcontracting outsourcing outsourced osp")
CAPACITY_WORDS = _split_to_set("capacity count quantity qty maximum parallel units stations slots anzahl kapazität")
MAINTENANCE_WORDS = _split_to_set("service maintenance pm wartung")
RELEASE_WORDS = _split_to_set("start release released available material ready earliest arrival")
STATE_WORDS = _split_to_set(
    "status state hold blocked cancelled canceled closed complete completed finished deleted released approved "
    "available down broken locked frozen firm fixed gesperrt erledigt storniert "
    "shipped delivered deletion stopped skip exclude excluded ignore include"
)
URGENCY_WORDS = _split_to_set("priority prio urgent urgency rush hot expedite importance priorität dringend")
TOOL_WORDS = _split_to_set("mould mold tool tooling die fixture jig werkzeug")
PERSON_WORDS = _split_to_set("operator worker crew bediener")
SETTER_WORDS = _split_to_set("setter setters einrichter")
RESOURCE_WORDS = TOOL_WORDS | PERSON_WORDS | SETTER_WORDS | _split_to_set("operators workers")
WAIT_WORDS = _split_to_set("wait cure curing cool cooling dry drying settling resting liegezeit")
PREDECESSOR_WORDS = _split_to_set("predecessor predecessors depends prerequisite prerequisites vorgänger")
SUCCESSOR_WORDS = _split_to_set("successor successors nachfolger")
PRECEDENCE_WORDS = PREDECESSOR_WORDS | SUCCESSOR_WORDS | _split_to_set("after dependency dependencies parent")
NORMAL_MACHINE_STATES = _split_to_set("ok up on available running idle production operational online active yes true 1")


def is_descriptive(header: str) -> bool:
    words = split_words(header)
    nouns = [word for word in words if word not in GENERIC_NOUNS]
    if not nouns:
        return words == ["name"]
    return nouns[-1] in _DESCRIPTIVE_NOUNS or bool(_DESCRIPTIVE_WORDS.intersection(words)) or nouns in _ORDER_DATES
