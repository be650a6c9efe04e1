"""Tolerances for comparing floating-point times and objective values. All are absolute unless named relative."""

# Sums of fractional durations may miss a boundary, such as a due date or the end of a shift, by this much.
ROUNDING_TOLERANCE = 1e-9
# Two separate computations of one time, such as a solver's and the checker's, may differ by this much.
TIME_TOLERANCE = 1e-6
# Sums of the same terms in another order differ by less than this share.
RELATIVE_SUM_TOLERANCE = 1e-12
# The lower bound for a divisor that may be 0.
MIN_DIVISOR = 1e-9
