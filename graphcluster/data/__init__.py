"""The way in: files are read, tables are prepared, and every input becomes a `Source`."""
