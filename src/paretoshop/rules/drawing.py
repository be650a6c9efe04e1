"""Draws rule trees as SVG."""

from html import escape
from typing import NamedTuple

from paretoshop.rules.printer import format_number
from paretoshop.rules.tree import Rule, Token, fold_tree

# In pixels.
_ROW_HEIGHT = 42
_TREE_GAP = 42
_LEAF_GAP = 6
_VERTICAL_MARGIN = 16
_CHARACTER_WIDTH = 7.6
_BASELINE_OFFSET = 4
_BOX_HEIGHT = 22
_BOX_PADDING = 10
_MIN_BOX_WIDTH = 24.0
_LEAF_CORNER_RADIUS = 3

_OPERATOR_SYMBOLS = {"*": "×", "-": "−", "/": "÷"}


class _Node(NamedTuple):
    label: str
    right_offset: float  # of its centre from the right edge, since `fold_tree` visits leaves from right to left
    children: tuple[int, ...] = ()


def draw_tree_svg(*rules: Rule) -> str:
    """Return the trees from left to right, with leaves side by side and each operator centred above its operands."""
    nodes, width = _lay_out_nodes(rules)
    depths = [0] * len(nodes)
    edges = []
    boxes = []
    for index, node in reversed(list(enumerate(nodes))):
        x = width - node.right_offset
        y = _VERTICAL_MARGIN + _ROW_HEIGHT * depths[index]
        for child in node.children:
            depths[child] = depths[index] + 1
            edges.append(f"M{x:.0f} {y}L{width - nodes[child].right_offset:.0f} {y + _ROW_HEIGHT}")
        boxes.append(_draw_node(node, x, y))
    height = 2 * _VERTICAL_MARGIN + _ROW_HEIGHT * max(depths)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" role="img" width="{width:.0f}" height="{height}" '
        f'viewBox="0 0 {width:.0f} {height}" font-family="monospace" font-size="12" text-anchor="middle">'
        f'<path d="{"".join(edges)}" stroke="#456"/>{"".join(boxes)}</svg>'
    )


def _lay_out_nodes(rules: tuple[Rule, ...]) -> tuple[list[_Node], float]:
    """Return the nodes, children before their parent, and the total width."""
    nodes: list[_Node] = []
    used_width = float(_LEAF_GAP)

    def add_leaf(token: Token) -> int:
        nonlocal used_width
        label = token if isinstance(token, str) else format_number(token)
        nodes.append(_Node(label, used_width + _compute_box_width(label) / 2))
        used_width += _compute_box_width(label) + _LEAF_GAP
        return len(nodes) - 1

    def add_branch(operator: str, left: int, right: int) -> int:
        right_offset = (nodes[left].right_offset + nodes[right].right_offset) / 2
        nodes.append(_Node(_OPERATOR_SYMBOLS.get(operator, operator), right_offset, (left, right)))
        return len(nodes) - 1

    for rule in reversed(rules):
        fold_tree(rule, add_leaf, add_branch)
        used_width += _TREE_GAP
    return nodes, used_width - _TREE_GAP


def _draw_node(node: _Node, x: float, y: int) -> str:
    width = _compute_box_width(node.label)
    corner_radius = _BOX_HEIGHT // 2 if node.children else _LEAF_CORNER_RADIUS
    fill = "#fff" if node.children else "#dceaf7"
    return (
        f'<rect x="{x - width / 2:.0f}" y="{y - _BOX_HEIGHT // 2}" width="{width:.0f}" height="{_BOX_HEIGHT}" '
        f'rx="{corner_radius}" fill="{fill}" stroke="#456"/>'
        f'<text x="{x:.0f}" y="{y + _BASELINE_OFFSET}">{escape(node.label)}</text>'
    )


def _compute_box_width(label: str) -> float:
    return max(_MIN_BOX_WIDTH, _BOX_PADDING + _CHARACTER_WIDTH * len(label))
