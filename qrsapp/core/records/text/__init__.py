"""Readers of text files and workbooks."""

TEXT_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx")
