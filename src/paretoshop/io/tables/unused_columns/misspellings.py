"""Reports headers that are probably misspellings of a known column."""

from paretoshop.errors import find_close_match, quote_value
from paretoshop.io.tables.detection.column_content import Content, classify_cells
from paretoshop.io.tables.detection.header_words import is_descriptive
from paretoshop.io.tables.headers import format_mapping, get_alias, split_header
from paretoshop.io.tables.schema import SHOP_TABLES
from paretoshop.io.tables.table import Table

_SHORT_WORD_LENGTH = 8
# either allows about one wrong letter
_MIN_SIMILARITY_SHORT = 0.8
_MIN_SIMILARITY_LONG = 0.88


def report_misspelt_headers(table: Table) -> set[int]:
    """Report headers that resemble an absent column in name and content. Return their indices."""
    kinds = {column.name: column.kind for column in table.schema.columns}
    # Short names such as "mon" resemble too many words.
    undocumented_names = (
        {column.name for column in table.schema.columns if not column.help} if table.schema in SHOP_TABLES else set()
    )
    absent_spellings = {
        word: name
        for word, name in table.known_spellings.items()
        if not table.has_column(name) and name not in undocumented_names
    }
    indices = set()
    for index, header in table.unused_headers.items():
        word = split_header(header)[0]
        if get_alias(table.sheet, header) is not None or is_descriptive(header) or word in absent_spellings:
            continue
        min_similarity = _MIN_SIMILARITY_SHORT if len(word) <= _SHORT_WORD_LENGTH else _MIN_SIMILARITY_LONG
        if not (spelling := find_close_match(word, absent_spellings, cutoff=min_similarity)) or spelling[0] != word[0]:
            continue
        name = absent_spellings[spelling]
        is_text = classify_cells(table.get_cells_at(index)) is Content.TEXT
        # "Required" is also a common header of dates and quantities.
        if is_text if name == "requires" else (kinds.get(name) == "text" or not is_text):
            indices.add(index)
            table.diagnostics.add_root_cause(
                f"{table.format_header_address(index)}: the column {quote_value(header)} is unknown. "
                f"Did you mean {name}? If so, rename it. If not, pass {format_mapping(header, 'nothing')}"
            )
    return indices
