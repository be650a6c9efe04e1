"""Renders self-contained pages: one file that fetches nothing, with all text escaped."""

import functools
import importlib.util
from pathlib import Path
from typing import Any

import jinja2
from jinja2.utils import htmlsafe_json_dumps
from markupsafe import Markup

from paretoshop.io.display import format_number
from paretoshop.reporting.chart_spec import Chart, ChartEncoder

_BOKEH_BUNDLES = ("bokeh.min.js", "bokeh-api.min.js")
_JSON_SEPARATORS = (",", ":")
_LOADER = jinja2.PackageLoader("paretoshop.reporting")
_ENVIRONMENT = jinja2.Environment(
    loader=_LOADER,
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
)
_ENVIRONMENT.filters["format_number"] = format_number
# Unlike `include`, this does not compile a script or a style sheet as a template.
_ENVIRONMENT.globals["embed_file"] = lambda name: Markup(_LOADER.get_source(_ENVIRONMENT, name)[0])
_ENVIRONMENT.policies["json.dumps_kwargs"] = {"separators": _JSON_SEPARATORS}


@functools.cache
def _read_bokeh_bundles() -> list[Markup]:
    """Read BokehJS from the installed package, without importing that."""
    spec = importlib.util.find_spec("bokeh")
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError("reports need the package bokeh", name="bokeh")
    directory = Path(spec.origin).parent / "server" / "static" / "js"
    return [Markup((directory / name).read_text(encoding="utf-8")) for name in _BOKEH_BUNDLES]


def render_template(template_name: str, charts: dict[str, Chart], **variables: Any) -> str:
    """The template receives an HTML element for each of `charts`, under the same key, and must place each once."""
    # This is a JavaScript literal rather than JSON, since a gap in a line is NaN.
    chart_specs = htmlsafe_json_dumps(
        list(charts.values()), default=ChartEncoder().encode_value, separators=_JSON_SEPARATORS
    )
    return _ENVIRONMENT.get_template(template_name).render(
        bokeh_bundles=_read_bokeh_bundles() if charts else [],
        chart_specs=chart_specs,
        charts={name: Markup(f'<div data-chart="{index}"></div>') for index, name in enumerate(charts)},
        **variables,
    )
