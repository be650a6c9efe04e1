from shops import SMALL_SCENARIO

import paretoshop


def test_a_negligible_terminal_has_the_lowest_importance():
    shares = paretoshop.drivers(SMALL_SCENARIO, ("WIQ + PT + 0.0000001 * W", "PT"))
    assert list(shares["routing"])[-1] == "W"
    assert shares["routing"]["W"] < 0.01 < 0.2 < shares["sequencing"]["PT"]
