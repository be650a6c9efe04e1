"""The web page and its HTTP API. They call only the public API, and keep all their state in one directory."""
