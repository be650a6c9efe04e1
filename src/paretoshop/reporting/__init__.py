"""Results as files: CSV for programs, HTML and Excel for people."""
