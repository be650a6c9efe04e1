"""Conversion between a shop's numeric times and dates."""

import datetime as dt
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from paretoshop.runtime.arrays import Floats

SECONDS_PER_UNIT = {"seconds": 1.0, "minutes": 60.0, "hours": 3600.0, "days": 86400.0}
DAY = SECONDS_PER_UNIT["days"]
EPOCH = dt.datetime(1970, 1, 1)
SERIAL_EPOCH = dt.datetime(1899, 12, 30)  # spreadsheets count days from here
MIN_DATE_SERIAL = 36_526  # 2000-01-01
MAX_DATE_SERIAL = 73_050  # 2099-12-31

_FIRST_MONDAY = 4 * DAY
# The range of `datetime`, less a margin for UTC offsets.
_MIN_TIMESTAMP = (dt.datetime(1, 1, 3) - EPOCH).total_seconds()
_MAX_TIMESTAMP = (dt.datetime(9999, 12, 29) - EPOCH).total_seconds()


@dataclass(frozen=True)
class TimeAxis:
    """The unit of time and the date of time 0. Without dates, time 0 is Monday 00:00.

    A timestamp is seconds since 1970 in UTC, and a wall time is the same in the plant's local time.
    """

    unit: str | None = None
    start: float | None = None  # the timestamp of time 0, if the shop has dates
    zone: dt.tzinfo | None = None  # None for naive dates, which have no clock changes
    date_order: str | None = None  # as in the tables, for parsing dates in arguments

    @property
    def is_dated(self) -> bool:
        return self.start is not None

    @property
    def seconds_per_unit(self) -> float:
        """1 if the shop has no unit."""
        return SECONDS_PER_UNIT[self.unit] if self.unit else 1.0

    @property
    def resolution(self) -> float:
        """The precision of a typed date, one second, in the shop's unit. Plain numbers are exact."""
        return 1 / self.seconds_per_unit if self.is_dated else 0.0

    @property
    def energy_factor(self) -> float:
        """The factor from power × time to energy, which is in kWh in a dated shop."""
        return self.seconds_per_unit / SECONDS_PER_UNIT["hours"] if self.is_dated else 1.0

    def convert_wall_to_utc(self, wall_times: Floats, fold: int = 0) -> Floats:
        """Return timestamps. `fold` disambiguates a wall time that a clock change skips or repeats."""
        return wall_times - self._compute_utc_offsets(
            wall_times, lambda date: date.replace(tzinfo=self.zone, fold=fold)
        )

    def convert_utc_to_times(self, timestamps: Floats) -> Floats:
        return (timestamps - self._origin) / self.seconds_per_unit

    def convert_to_wall(self, times: Floats) -> tuple[Floats, Floats]:
        """Return the wall times, rounded to milliseconds, and their UTC offsets in seconds."""
        timestamps = np.clip(
            np.round(self._origin + np.asarray(times, float) * self.seconds_per_unit, 3),
            _MIN_TIMESTAMP,
            _MAX_TIMESTAMP + 3 * DAY,
        )
        offsets = self._compute_utc_offsets(timestamps, lambda date: date.replace(tzinfo=dt.UTC).astimezone(self.zone))
        return np.minimum(timestamps + offsets, _MAX_TIMESTAMP + 3 * DAY - 1), offsets

    def format_iso(self, times: Floats) -> list[str]:
        """Return ISO 8601 strings, with milliseconds only where they are not 0."""
        unique_times, inverse = np.unique(times, return_inverse=True)
        wall_times, offsets = self.convert_to_wall(unique_times)
        texts = np.round(wall_times * 1000).astype("datetime64[ms]").astype(np.dtypes.StringDType()).tolist()
        suffixes = {offset: _format_utc_offset(offset) if self.zone else "" for offset in set(offsets.tolist())}
        formatted = [
            text.removesuffix(".000") + suffixes[offset] for text, offset in zip(texts, offsets.tolist(), strict=True)
        ]
        return [formatted[index] for index in inverse.tolist()]

    def date(self, moment: float) -> dt.datetime:
        """Convert a time of the shop to a date.

        Parameters
        ----------
        moment
            A time in the shop's unit, counted from time 0, such as `Activity.start`.

        Returns
        -------
        datetime.datetime
            The plant's local time, rounded to milliseconds and clipped to the years 1 to 9999. It has a UTC offset if
            the shop has a time zone. In a shop without dates, time 0 is Monday 5 January 1970.
        """
        return dt.datetime.fromisoformat(self.format_iso(np.array([moment]))[0])

    def format_time(self, time: float, with_seconds: bool = True) -> str:
        """Return `time` for display: as a date in a dated shop, and otherwise as a number."""
        return self.format_times(np.array([time]), with_seconds)[0] if self.is_dated else f"{time:.12g}"

    def format_times(self, times: Floats, with_seconds: bool) -> list[str]:
        dates = map(dt.datetime.fromisoformat, self.format_iso(times))
        return [f"{date:%a %Y-%m-%d %H:%M}" + (f":{date:%S}" if date.second and with_seconds else "") for date in dates]

    def format_duration(self, duration: float) -> str:
        return f"{duration:.6g} {self.unit}" if self.unit else f"{duration:.12g}"

    @property
    def _origin(self) -> float:
        return _FIRST_MONDAY if self.start is None else self.start

    def _compute_utc_offsets(self, timestamps: Floats, localise: Callable[[dt.datetime], dt.datetime]) -> Floats:
        """Query the zone at the ends of each day, and for single timestamps only on days with a clock change."""
        if self.zone is None:
            return np.zeros(len(timestamps))

        def query_offsets(samples: Floats) -> Floats:
            dates = (
                EPOCH + dt.timedelta(seconds=sample)
                for sample in np.clip(samples, _MIN_TIMESTAMP, _MAX_TIMESTAMP).tolist()
            )
            return np.array([(localise(date).utcoffset() or dt.timedelta()).total_seconds() for date in dates])

        days, inverse = np.unique(
            np.nan_to_num(timestamps, posinf=_MAX_TIMESTAMP, neginf=_MIN_TIMESTAMP) // DAY * DAY, return_inverse=True
        )
        start_offsets = query_offsets(days)[inverse]
        end_offsets = query_offsets(days + DAY)[inverse]
        start_offsets[start_offsets != end_offsets] = query_offsets(timestamps[start_offsets != end_offsets])
        return start_offsets


def _format_utc_offset(seconds: float) -> str:
    hours, minutes = divmod(int(abs(seconds)) // 60, 60)
    return f"{'-' if seconds < 0 else '+'}{hours:02}:{minutes:02}"
