"""Columns with few distinct values, so that Python code runs once for each value instead of once for each row."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from paretoshop.runtime.arrays import Ints


def factorize[T: Hashable](values: Sequence[T]) -> tuple[list[T], Ints]:
    """Return the distinct `values` in order of first occurrence, and the index of each value among them."""
    indices: defaultdict[T, int] = defaultdict(itertools.count().__next__)
    codes = np.fromiter(map(indices.__getitem__, values), np.int64, len(values))
    return list(indices), codes


@dataclass(frozen=True, eq=False)
class Categorical[T]:
    """A column whose row `i` holds `values[codes[i]]`."""

    values: Sequence[T]
    codes: Ints

    def __getitem__(self, row: int) -> T:
        return self.values[self.codes[row]]

    def list_cells(self) -> list[T]:
        return list(map(self.values.__getitem__, self.codes.tolist()))

    def select_rows(self, rows: np.ndarray) -> Categorical[T]:
        return Categorical(self.values, self.codes[rows])

    def map_to_array(self, function: Callable[[T], Any], dtype: Any) -> np.ndarray:
        """Return `function` of each row."""
        return np.fromiter(map(function, self.values), dtype, len(self.values))[self.codes]

    def map_values[Result: Hashable](self, function: Callable[[T], Result]) -> Categorical[Result]:
        """Return `function` of each row. Equal results have equal codes."""
        return categorize(list(map(function, self.values))).select_rows(self.codes)

    def find_equal(self, value: T) -> np.ndarray:
        """Return a mask of the rows that hold `value`."""
        return self.map_to_array(lambda candidate: candidate == value, bool)

    def group_rows(self) -> Iterator[tuple[T, Ints]]:
        """Yield each value that occurs, with its rows in ascending order."""
        order = np.argsort(self.codes, kind="stable")
        stops = np.bincount(self.codes, minlength=len(self.values)).cumsum().tolist()
        for value, (first, stop) in zip(self.values, itertools.pairwise([0, *stops]), strict=True):
            if first < stop:
                yield value, order[first:stop]


def categorize[T: Hashable](cells: Sequence[T]) -> Categorical[T]:
    return Categorical(*factorize(cells))


def find_representatives(*keys: Ints) -> Categorical[int]:
    """Return for each row the first row that equals it in all the columns `keys`."""
    order = np.lexsort(keys)
    is_first = np.arange(len(order)) == 0
    for key in keys:
        is_first[1:] |= np.diff(key[order]) != 0
    codes = np.empty(len(order), np.int64)
    codes[order] = is_first.cumsum() - 1
    return Categorical(order[is_first].tolist(), codes)
