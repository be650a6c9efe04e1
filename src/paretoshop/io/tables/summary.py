"""Describes how the routings, resources and setups of a shop were interpreted."""

import math

import numpy as np

from paretoshop.io.tables.diagnostics import format_name_list
from paretoshop.model.shop import Shop


def describe_constraints(shop: Shop, declared_count: int, attributes: list[str], use_longest_setup: bool) -> str:
    """Return sentences for `Shop.input_summary`, each after a space. Resources after `declared_count` have no row."""
    sentences = []
    if counts := [f"{label}: {count:,}" for label, count in _count_features(shop).items() if count]:
        text = "; ".join(counts)
        sentences.append(text[0].upper() + text[1:])
    names = [resource.name for resource in shop.plant.resources]
    if declared_names := names[:declared_count]:
        sentences.append(f"Secondary resources: {format_name_list(declared_names)}")
    if implicit_names := names[declared_count:]:
        sentences.append(f"Tools and people of which there is one each: {format_name_list(implicit_names)}")
    if len(attributes) > 1:
        combination = "longest" if use_longest_setup else "sum"
        sentences.append(f"A setup takes the {combination} of the times for {' and '.join(attributes)}")
    if (limit := shop.plant.power_limit) < math.inf:
        sentences.append(f"The power limit is {limit:g}{' kW' if shop.clock.is_dated else ''}")
    return "".join(f" {sentence}" if sentence.endswith(".") else f" {sentence}." for sentence in sentences)


def _count_features(shop: Shop) -> dict[str, int]:
    routes = shop.routes

    def count_operations(is_counted_mode: np.ndarray) -> int:
        return int(np.logical_or.reduceat(is_counted_mode, routes.first_mode[:-1]).sum())

    counts = {}
    if shop.jobs.precedence is not None:
        counts["jobs that come after others"] = len(np.unique(shop.jobs.precedence[:, 1]))
    if routes.wait is not None:
        counts["steps with a wait after them"] = count_operations(routes.wait > 0)
    if routes.is_splittable is not None:
        counts["steps that may not pause"] = count_operations(~routes.is_splittable)
    if routes.status is not None and len(routes.status) > len(shop.jobs):
        counts["finished steps"] = int((routes.done == 1).sum())
        counts["steps under way"] = int(((routes.done > 0) & (routes.done < 1)).sum())
    return counts
