"""Reads a shop's tables, and reports each input error with its cell address.

This package defines the schemas and `Table`. Its subpackages are the stages that `io.shop_reader` runs, in order:
`detection`, `normalization`, `unused_columns`, `conversion` and `readers`.
"""
