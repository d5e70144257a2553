"""Refusals that all readers share. A library's errors and warnings may quote a header, so none is shown."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from qrsapp.core import limits
from qrsapp.core.errors import InputError
from qrsapp.core.progress import CancelledError

_PARSERS = r"wfdb|edfio|ecgdatakit|pydicom|bioread|openpyxl|qrsapp\.core\.records"
_FREE_GAP_SAMPLES = 100_000_000


@contextmanager
def reading(path: Path, fault: str = "is damaged") -> Iterator[None]:
    """Turn whatever a parser raises into an `InputError` that names the file and the cause."""
    # Set each time, because `catch_warnings` is not safe in threads and callers may reset the filters.
    warnings.filterwarnings("ignore", category=UserWarning, module=_PARSERS)
    try:
        yield
    except (InputError, CancelledError, MemoryError):
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.errno:
            name = Path(str(error.filename or path)).name
            if isinstance(error, FileNotFoundError):
                raise InputError(f"{name} is missing.") from None
            raise InputError(f"{name} cannot be read: {str(error.strerror).lower()}.") from None
        raise InputError(f"{path.name} {fault}.") from None


def check_size(path: Path, fs: float, length: int, claimed_s: float = 0) -> None:
    """Refuse a signal beyond the limits, or one whose header claims to be."""
    if not limits.MIN_RATE_HZ <= fs <= limits.MAX_RATE_HZ:
        raise InputError(
            f"{path.name} is sampled at {fs:g} Hz; "
            f"an ECG must be sampled at {limits.MIN_RATE_HZ} to {limits.MAX_RATE_HZ:,} Hz."
        )
    if not max(claimed_s, length / fs) <= limits.MAX_DAYS * 86_400:
        raise InputError(f"{path.name} claims to last longer than the limit of {limits.MAX_DAYS} days.")
    if length <= 0:
        raise InputError(f"{path.name} holds no samples.")


def check_gaps(path: Path, held: int, missing: int) -> None:
    """Refuse a small file that claims a vast recording made of gaps."""
    if missing > max(10 * held, _FREE_GAP_SAMPLES):
        raise InputError(f"{path.name} claims {held + missing:,} samples, but holds only {held:,} of them.")


def check_channels(path: Path, channels: int) -> None:
    """Refuse more channels than the limit."""
    if channels > limits.MAX_CHANNELS:
        raise InputError(f"{path.name} claims {channels:,} channels; the limit is {limits.MAX_CHANNELS}.")


def cut_short(path: Path) -> InputError:
    """The error for a file that ends too early to be read."""
    return InputError(f"{path.name} is truncated: it holds fewer samples than its header says.")


def starts_with(path: Path, magic: bytes, offset: int = 0) -> bool:
    """Whether a file has these bytes at its start, or at an offset."""
    with reading(path), path.open("rb") as stream:
        return stream.read(offset + len(magic))[offset:] == magic
