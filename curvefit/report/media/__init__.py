"""A document in a terminal, on a page, in a notebook and in a workbook."""
