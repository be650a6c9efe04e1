"""Hypothesis strategies that several test modules share."""

from hypothesis import strategies as st

from paretoshop.rules.tree import OPERATORS

TERMINALS = ("PT", "W", "WIQ")


def draw_point_sets():
    """Points with one to three objectives, on a small grid so that ties are frequent."""
    coordinates = st.integers(0, 6).map(float)
    return st.integers(1, 3).flatmap(lambda size: st.lists(st.tuples(*[coordinates] * size), min_size=1, max_size=30))


def draw_rules():
    def join_subtrees(subtrees):
        return st.builds(
            lambda operator, left, right: (operator, *left, *right), st.sampled_from(OPERATORS), subtrees, subtrees
        )

    leaves = st.sampled_from(TERMINALS) | st.sampled_from([0.0, 1.0, -2.5, 1e300, 1e-9])
    return st.recursive(st.tuples(leaves), join_subtrees, max_leaves=32)


def draw_terminal_values():
    """Edge cases of floating-point arithmetic."""
    values = st.sampled_from([0.0, -0.0, 1.0, -1.0, 0.1, 3.0, 1e15, 5e-324, -1e30])
    return st.fixed_dictionaries(dict.fromkeys(TERMINALS, values))
