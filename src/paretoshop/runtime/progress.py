"""Progress reports from a run to its caller."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from paretoshop.errors import Stop

POLL_SECONDS = 0.1  # the interval between reports while the calling thread waits


@dataclass(frozen=True)
class Progress:
    """The state of a run, as passed to its `progress` callback.

    Attributes
    ----------
    stage
        A short description of the current phase.
    done
        The completed fraction of that phase, from 0 to 1, or None if it is unknown.
    detail
        Further text to display; may be empty.
    front
        The objective values found so far, as an array with a row for each point, or None.
    """

    stage: str
    done: float | None
    detail: str = ""
    front: Any = field(default=None, repr=False, compare=False)


Observer = Callable[[Progress], None]


class ProgressReporter:
    """Sends reports to `observer`, and calls `on_stop` when the observer raises `Stop`."""

    def __init__(self, observer: Observer | None, on_stop: Callable[[], None]) -> None:
        self.source: Callable[[], Progress] | None = None
        self._observer = observer
        self._on_stop = on_stop

    def poll_source(self) -> None:
        if self.source:
            self.send_report(self.source())

    def send_report(self, progress: Progress) -> None:
        if self._observer is None:
            return
        try:
            self._observer(progress)
        except Stop:
            self._on_stop()
