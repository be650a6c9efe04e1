"""The solution encoding: one array of items, machine after machine.

Each machine has POWER_ON, then its jobs and maintenance in sequence, then POWER_OFF. An item starts as early as
possible, but not before its `earliest_start`. For a job and for POWER_ON that is a time. For maintenance it is an
offset from the start of the window, so it stays meaningful when the preceding work changes.
"""

import math

from paretoshop.planning.activity_rows import MAINTENANCE
from paretoshop.runtime.arrays import Records, define_record_type

type Solution = Records

ITEM = define_record_type(job="i8", earliest_start="f8")
# Like MAINTENANCE, these are values of `job` that are not job indices.
POWER_ON = MAINTENANCE - 1
POWER_OFF = MAINTENANCE - 2
NO_DELAY = -math.inf  # as `earliest_start`
