"""The rule language: expression trees, parsing, simplification and export."""
