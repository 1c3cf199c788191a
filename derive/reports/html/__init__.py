"""A report as one page that needs no other file: the documents, typeset, with each step marked."""

from derive.reports.html.page import as_html

__all__ = ["as_html"]
