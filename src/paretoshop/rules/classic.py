"""The classic dispatching rules, as formulas by name."""

ROUTING_RULES = {
    "LWIQ": "WIQ",  # least work in queue
    "LNIQ": "NIQ",  # least number in queue
    "SPT": "PT",  # fastest machine
    "ERT": "0 - MWT",  # earliest ready time
    "STT": "TRANT",  # shortest transport time
    "ECT": "ETC",  # earliest completion time
}
SEQUENCING_RULES = {
    "FIFO": "0 - OWT",  # first into this queue
    "LIFO": "OWT",
    "FIS": "0 - TIS",  # first in the system
    "SPT": "PT",
    "LPT": "0 - PT",
    "WSPT": "PT / W",
    "EDD": "rDD",
    "MST": "SLACK",  # minimum slack
    "CR": "rDD / WKR",  # critical ratio
    "MDD": "max(rDD, WKR)",  # modified due date
    "LWKR": "WKR",
    "MWKR": "0 - WKR",
    "ATC": "ATC",  # apparent tardiness cost
}
_ALIASES = {
    "LEAST WORK IN QUEUE": "LWIQ",
    "LEAST WORK": "LWIQ",
    "LWQ": "LWIQ",
    "WINQ": "LWIQ",
    "SHORTEST QUEUE": "LNIQ",
    "NINQ": "LNIQ",
    "FCFS": "FIFO",
}
_MAX_NAME_LENGTH = 100
CLASSIC_RULE_NAMES = (*ROUTING_RULES, *SEQUENCING_RULES, *(name.replace(" ", "_") for name in _ALIASES))

# The routing and sequencing pairs that learned rules are compared with.
BASELINES = [
    (routing, sequencing) for routing in ("LWIQ", "ECT") for sequencing in ("FIFO", "SPT", "WSPT", "EDD", "ATC")
]


def expand_rule_name(text: str, is_routing: bool) -> str:
    """Return the formula of the classic rule that `text` names, or else `text` itself."""
    name = (
        " ".join(text[:_MAX_NAME_LENGTH].upper().replace("-", " ").replace("_", " ").split())
        if text[:1].isalpha()
        else ""
    )
    return (ROUTING_RULES if is_routing else SEQUENCING_RULES).get(_ALIASES.get(name, name), text)
