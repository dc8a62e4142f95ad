"""From a table's columns to series."""
