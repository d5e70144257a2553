"""Bringing recordings and tables into a project."""
