"""Analysing recordings straight to files, with no project."""

from qrsapp.core.analysis.batch import AnalysisReport, analyse

__all__ = ["AnalysisReport", "analyse"]
