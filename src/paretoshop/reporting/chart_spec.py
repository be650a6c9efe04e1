"""Charts as plain data, from which charts.js builds BokehJS figures in the browser.

Importing Bokeh's Python package and building its models takes about a second, which is longer than the rest of most
reports. The names of options, glyphs, models and attributes are those of Bokeh.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

# A string in one of these attributes of a glyph or annotation names a column of its `source`.
_COLUMN_ATTRIBUTES = frozenset(("x", "y", "x0", "y0", "x1", "y1", "left", "right", "top", "bottom", "text"))

type RendererReference = dict[str, int]


class Model:
    """A BokehJS model. An instance that occurs in several places is one model in the browser."""

    def __init__(self, type_name: str, /, **attributes: Any) -> None:
        self.type_name = type_name
        self.attributes = _mark_columns(attributes)


class _Glyph(NamedTuple):
    method: str
    attributes: dict[str, Any]
    selection_attributes: dict[str, Any] | None


class Chart:
    """`options` are those of `Bokeh.Plotting.figure`."""

    def __init__(self, **options: Any) -> None:
        self.options = options
        self.glyphs: list[_Glyph] = []
        self.layouts: list[tuple[Model, str]] = []
        self.tools: list[Model] = []
        self.components: dict[str, dict[str, Any]] = {}

    def add_glyph(
        self, method: str, selection_attributes: dict[str, Any] | None = None, **attributes: Any
    ) -> RendererReference:
        """Return a reference for the `renderers` of a tool. `selection_attributes` apply to selected points."""
        self.glyphs.append(_Glyph(method, _mark_columns(attributes), selection_attributes))
        return {"$renderer": len(self.glyphs) - 1}

    def add_layout(self, model: Model, side: str = "center") -> None:
        """A `Legend` collects the `legend_label` of all glyphs, whenever they are added."""
        self.layouts.append((model, side))

    def add_hover_tool(
        self, renderers: Sequence[RendererReference], tooltips: Sequence[tuple[str, str]], **attributes: Any
    ) -> None:
        self.tools.append(Model("HoverTool", renderers=renderers, tooltips=tooltips, **attributes))

    def configure(self, *component_names: str, **attributes: Any) -> None:
        """Set `attributes` of each component: "x" or "y", followed by "axis", "grid", "range" or "ticker"."""
        for name in component_names:
            self.components.setdefault(name, {}).update(attributes)


def _mark_columns(attributes: dict[str, Any]) -> dict[str, Any]:
    if "source" not in attributes:
        return attributes
    return {
        name: {"field": value} if name in _COLUMN_ATTRIBUTES and isinstance(value, str) else value
        for name, value in attributes.items()
    }


def create_source(columns: dict[str, Any], name: str | None = None) -> Model:
    return Model("ColumnDataSource", data=columns, name=name)


def create_map(items: dict[Any, Any]) -> dict[str, Any]:
    """Return a JavaScript `Map`, whose keys may be numbers."""
    return {"$map": list(items.items())}


class ChartEncoder:
    """Converts charts, models and NumPy values for `json.dumps`."""

    def __init__(self) -> None:
        self._model_indices: dict[Model, int] = {}

    def encode_value(self, value: Chart | Model | np.ndarray | np.generic) -> Any:
        if isinstance(value, Chart):
            return vars(value)
        if isinstance(value, Model):
            index = self._model_indices.setdefault(value, len(self._model_indices))
            return {"$model": value.type_name, "index": index, "attributes": value.attributes}
        return value.tolist()
