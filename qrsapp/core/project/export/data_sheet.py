"""The data sheet of an export: one page of HTML on where its labels come from and how good they are."""

from collections.abc import Iterable, Sequence
from html import escape
from typing import Any

from qrsapp.core.project.export.manifest import audits
from qrsapp.core.project.export.request import Contents

_MOST_ROWS = 6  # of any list, so that the sheet stays on one page; the manifest has them all
_MOST_NAMES = 60
_ORIGINS = {"file": "From a file", "confirmed": "Given by a reviewer"}
_STYLE = """@page { size: A4; margin: 14mm }
body { font: 9pt/1.3 sans-serif; max-width: 180mm; margin: 1em auto }
h1 { font-size: 15pt; margin: 0 } h2 { font-size: 10.5pt; margin: .9em 0 .2em } p { margin: .2em 0 }
table { border-collapse: collapse } th { text-align: left; border-bottom: 1px solid #888 }
td, th { padding: 0 1.5em 0 0 }"""


def data_sheet(title: str, contents: Contents, manifest: dict[str, Any]) -> str:
    """The page. It holds no script and loads nothing."""
    noun, counts = contents.state.noun, manifest["class_counts"]
    parts = ", ".join(f"{name.replace('_', ', ')}: {count:,}" for name, count in manifest["cases"].items())
    classes = [
        (name, each["title"], " ".join(each["symbols"]), f"{counts.get(name, 0):,}")
        for name, each in manifest["scheme"].items()
        if counts.get(name) or len(manifest["scheme"]) <= _MOST_ROWS
    ]
    authors = [
        (
            each["author"],
            _ORIGINS.get(each["origin"], "A model’s suggestion, accepted unseen"),
            f"{each['labels']:,}",
        )
        for each in manifest["label_authors"]
    ]
    pairs = [
        (
            " and ".join(each["reviewers"]),
            f"{each['cases']:,}",
            f"{each['percent']:.1f}",
            _kappa(each["kappa"]),
        )
        for each in manifest["agreement"]
    ]
    body = [
        f"<h1>Data sheet of {escape(title)}</h1>",
        _text(f"{len(contents.rows):,} {noun}" + (f" ({parts})." if len(manifest["cases"]) > 1 else ".")),
        _text(_making(manifest)),
        "<h2>Sources</h2>",
        _text(_sources(contents, manifest)),
        "<h2>Classes</h2>",
        _table(("Class", "Name", "Symbols", noun.capitalize()), classes, 2 * _MOST_ROWS),
        _text(f"{counts['unlabelled']:,} {noun} have no class." if "unlabelled" in counts else ""),
        "<h2>Who labelled</h2>",
        _table(("Author", "How", "Labels"), authors) or _text("Nothing is labelled."),
        "<h2>Agreement</h2>",
        _table(("Authors", "Both labelled", "Agree %", "Cohen’s kappa"), pairs)
        or _text(f"None of the {noun} was labelled by two authors."),
        "<h2>Error rates</h2>",
        *_errors(contents),
        _text(f"Written by qrsapp {manifest['version']}. {manifest['notice']}"),
    ]
    head = f'<!DOCTYPE html><html lang="en"><meta charset="utf-8"><title>{escape(title)}</title>'
    return "\n".join([head, f"<style>{_STYLE}</style><body>", *body, "</body></html>"])


def _making(manifest: dict[str, Any]) -> str:
    if "split" not in manifest:
        return ""
    return (
        f"The learning set “{manifest['name']}” was recruited by the method “{manifest['method']}” "
        f"in the space “{manifest['space']['name']}”, with seed {manifest['seed']} "
        f"and the split “{manifest['split']['preset']}”."
    )


def _sources(contents: Contents, manifest: dict[str, Any]) -> str:
    records = contents.records
    names = ", ".join(record.title for record in records[:_MOST_NAMES]) + (
        ", …" * (len(records) > _MOST_NAMES)
    )
    rates = ", ".join(f"{fs:g}" for fs in sorted({record.fs for record in records if record.has_signal}))
    return (
        f"Records: {len(records):,}. Patients: {manifest['patients']:,}. "
        + (f"Sampled at {rates} Hz. " if rates else "")
        + f"{names}. The manifest gives the SHA-256 of each, and what was left out in reading it."
    )


def _errors(contents: Contents) -> list[str]:
    if not (found := audits(contents)):
        return [_text("Unknown: no audit of these labels has been finished.")]
    head, *rows = found[-1].rows()
    scope = (
        "It speaks for all the cases of the records that it covered, as they were then labelled or suggested."
    )
    earlier = f" Earlier audits, in the manifest: {len(found) - 1}." if len(found) > 1 else ""
    return [_text(f"{found[-1].summary()} {scope}{earlier}"), _table(head, rows, 2 * _MOST_ROWS)]


def _kappa(value: float | None) -> str:
    return "undefined" if value is None else f"{value:.3f}"


def _text(text: str) -> str:
    return f"<p>{escape(text)}</p>" if text else ""


def _table(head: Sequence[str], rows: Sequence[Sequence[str]], most: int = _MOST_ROWS) -> str:
    def line(tag: str, cells: Iterable[str]) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

    lines = "".join([line("th", head), *(line("td", row) for row in rows[:most])])
    more = _text(f"The manifest has {len(rows) - most} more." if len(rows) > most else "")
    return f"<table>{lines}</table>{more}" if rows else ""
