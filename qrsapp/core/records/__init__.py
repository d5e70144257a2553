"""Files in, recordings out. Each format's module is imported when a file of that format is opened."""

from qrsapp.core.records.readers import checksum, find_recordings, open_recording
from qrsapp.core.records.recording import Annotations, ReadOptions, Recording

__all__ = ["Annotations", "ReadOptions", "Recording", "checksum", "find_recordings", "open_recording"]
