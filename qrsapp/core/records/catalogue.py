"""The formats that open a recording, and which suffixes are whose."""

import mimetypes
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from qrsapp.core.errors import InputError
from qrsapp.core.records.contents import Contents
from qrsapp.core.records.recording import ReadOptions
from qrsapp.core.records.text import TEXT_SUFFIXES

_Reader = Callable[[Path, ReadOptions], Contents]


@dataclass(frozen=True)
class Format:
    """A kind of file that opens a recording."""

    title: str
    suffixes: tuple[str, ...]
    reader: str  # "module.function" in this package, imported when such a file is first opened
    labels: str = "an annotation file beside it"  # where its beat labels come from
    extra: tuple[str, str] | None = None  # a library that may be absent, and the extra that installs it

    def open(self, path: Path, options: ReadOptions) -> Contents:
        """What a file of this format holds."""
        if self.extra and find_spec(self.extra[0]) is None:
            raise InputError(
                f"{path.name} cannot be read without {self.extra[0]}. "
                f"Install qrsapp with its “{self.extra[1]}” extra."
            )
        module, _, function = self.reader.rpartition(".")
        read: _Reader = getattr(import_module(f"{__package__}.{module}"), function)
        return read(path, options)


_HOSPITAL = "formats.hospital.open_hospital"
FORMATS = (
    Format(
        "WFDB",
        (".hea", ".wfdb"),
        "formats.wfdb_record.open_wfdb",
        "an annotation file beside it, or in the archive",
    ),
    Format(
        "EDF and BDF", (".edf", ".bdf"), "formats.edf.open_edf", "its own annotations, or a file beside it"
    ),
    Format("ISHNE Holter", (".ecg",), "formats.ishne.open_ishne", "the `.ann` file beside it"),
    Format("DICOM waveform", (".dcm", ".dicom"), _HOSPITAL),
    Format("SCP-ECG", (".scp",), _HOSPITAL),
    Format("HL7 aECG, GE MUSE and Philips XML", (".xml",), _HOSPITAL),
    Format("Biopac AcqKnowledge", (".acq",), "formats.biopac.open_biopac", extra=("bioread", "biopac")),
    Format("Text and Excel", TEXT_SUFFIXES, "text.signal.open_text"),
)
FORMAT_OF = {suffix: each for each in FORMATS for suffix in each.suffixes}
SUFFIXES = tuple(FORMAT_OF)  # of the files that open a recording
_OTHER_FORMATS = ".dat .mat .docx .npy .npz .joblib .parquet .qrsproj .qrsmodel".split()


def describe_formats() -> str:
    """The formats and their suffixes in one line, for help texts and messages."""
    return "; ".join(f"{each.title} ({' '.join(each.suffixes)})" for each in FORMATS)


@cache
def is_annotator(suffix: str) -> bool:
    """Whether a suffix can name a WFDB annotation file, and is no other format's."""
    taken = (*SUFFIXES, *_OTHER_FORMATS, *mimetypes.MimeTypes().types_map[True])
    known = suffix.lower() in taken and suffix.lower() != ".ecg"
    return bool(re.fullmatch(r"\.[A-Za-z0-9][A-Za-z0-9_-]*", suffix)) and not known
