"""The locations of the bundled examples."""

from pathlib import Path

_EXAMPLE_DIRECTORY = Path(__file__).parents[1] / "examples"

TEMPLATE_PATH = _EXAMPLE_DIRECTORY / "template.json"
ORDER_BOOK_PATH = _EXAMPLE_DIRECTORY / "press-shop.json"
SCENARIO_PATH = _EXAMPLE_DIRECTORY / "machining-shop.toml"
SCENARIO_PLANT_PATH = _EXAMPLE_DIRECTORY / "machining-plant.json"

# The examples that consist of CSV files. The gear shop's directory also has the files of a second day.
EXAMPLE_DIRECTORIES = {name: _EXAMPLE_DIRECTORY / name for name in ("gear-shop", "moulding-plant")}

EXAMPLE_SOURCES = {
    "press-shop": [ORDER_BOOK_PATH],
    "machining-shop": [SCENARIO_PATH],
    "gear-shop": [EXAMPLE_DIRECTORIES["gear-shop"] / name for name in ("plant", "monday.csv")],
    "moulding-plant": [EXAMPLE_DIRECTORIES["moulding-plant"]],
}
