"""Files in, recordings out. Each format's module is imported when a file of that format is opened."""

from qrsapp.core.records.catalogue import FORMATS, describe_formats
from qrsapp.core.records.labelling import with_events
from qrsapp.core.records.readers import checksum, find_recordings, open_recording, read_annotations
from qrsapp.core.records.recording import Annotations, ReadOptions, Recording

__all__ = [
    "FORMATS",
    "Annotations",
    "ReadOptions",
    "Recording",
    "checksum",
    "describe_formats",
    "find_recordings",
    "open_recording",
    "read_annotations",
    "with_events",
]
