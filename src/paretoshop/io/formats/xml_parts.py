"""Incremental parsing of the XML parts of a zipped workbook."""

from collections.abc import Container, Iterator
from xml.etree.ElementTree import Element, TreeBuilder, XMLParser
from zipfile import ZipFile

_CHUNK_BYTES = 2**13
_MAX_BUFFERED_BYTES = 50_000_000  # of XML between two yielded elements, which may all be held as a tree


def iterate_elements(
    archive: ZipFile, part_name: str, tags: Container[str], parent_tags: Container[str] = ()
) -> Iterator[Element]:
    """Yield each complete element whose tag is in `tags`, with its subtree, in bounded memory.

    An element whose tag is in `parent_tags` is yielded empty, after the matches among its descendants.
    `iterparse` would pass an event for every cell through Python, which takes half as long again.
    """
    builder = TreeBuilder()
    document = builder.start("document", {})  # gives access to the tree while it is incomplete
    parser = XMLParser(target=builder)

    def pop_elements(parent: Element, is_open: bool) -> Iterator[Element]:
        for child in parent:
            is_child_open = is_open and child is parent[-1]
            if child.tag not in tags:
                yield from pop_elements(child, is_child_open)
            if not is_child_open and (child.tag in tags or child.tag in parent_tags):
                yield child
        del parent[: -1 if is_open else None]

    buffered_bytes = 0
    with archive.open(part_name) as stream:
        while chunk := stream.read(_CHUNK_BYTES):
            parser.feed(chunk)
            buffered_bytes += len(chunk)
            for element in pop_elements(document, is_open=True):
                buffered_bytes = 0
                yield element
            if buffered_bytes > _MAX_BUFFERED_BYTES:
                raise ValueError(f"{part_name} has more than {_MAX_BUFFERED_BYTES:,} bytes of XML without a row")
    parser.close()  # raises if the part is truncated
    yield from pop_elements(document, is_open=False)
