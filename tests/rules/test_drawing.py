from xml.dom import minidom

import paretoshop


def test_svg_labels_the_nodes_in_prefix_order():
    svg = paretoshop.export_rules(("(PT + W) * WIQ", "PT / (W - 1e-9)"), "svg")
    labels = minidom.parseString(svg).getElementsByTagName("text")
    assert [label.firstChild.data for label in labels] == ["×", "+", "PT", "W", "WIQ", "÷", "PT", "−", "W", "1e-09"]
