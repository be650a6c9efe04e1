"""Input and output: file formats, cell parsers, the shop's tables, and stored results."""
