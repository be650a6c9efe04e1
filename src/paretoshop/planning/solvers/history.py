"""The progress of a search, for plots of quality against effort."""

from paretoshop.runtime.arrays import Floats

_MIN_GROWTH = 1.1  # the ratio between the evaluation counts of kept entries


class FrontHistory:
    def __init__(self) -> None:
        self.entries: list[tuple[int, Floats]] = []  # evaluation counts, with the front's points at each

    def is_due(self, evaluations: int) -> bool:
        """Whether `evaluations` is far enough beyond the last entry to be worth computing a front for."""
        return not self.entries or evaluations >= _MIN_GROWTH * self.entries[-1][0]

    def record(self, evaluations: int, points: Floats) -> None:
        if len(self.entries) > 1 and self.entries[-1][0] < _MIN_GROWTH * self.entries[-2][0]:
            self.entries.pop()
        self.entries.append((evaluations, points))
