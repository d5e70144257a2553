"""Refusals that all readers share. A library's error text may quote a header, so it is never passed on."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from qrsapp.core import limits
from qrsapp.core.errors import InputError
from qrsapp.core.progress import CancelledError


@contextmanager
def reading(path: Path, fault: str = "is damaged") -> Iterator[None]:
    """Turn whatever a parser raises into an `InputError` that names the file and the cause."""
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


def check_size(path: Path, fs: float, length: int, channels: int) -> None:
    """Refuse a recording beyond the limits. Readers call this on what a header claims, before reading on."""
    if not limits.MIN_RATE_HZ <= fs <= limits.MAX_RATE_HZ:
        raise InputError(
            f"{path.name} is sampled at {fs:g} Hz; "
            f"an ECG must be sampled at {limits.MIN_RATE_HZ} to {limits.MAX_RATE_HZ:,} Hz."
        )
    if length > limits.MAX_DAYS * 86_400 * fs:
        raise InputError(f"{path.name} claims to last longer than the limit of {limits.MAX_DAYS} days.")
    check_channels(path, channels)
    if length <= 0:
        raise InputError(f"{path.name} holds no samples.")


def check_channels(path: Path, channels: int) -> None:
    if channels > limits.MAX_CHANNELS:
        raise InputError(f"{path.name} claims {channels:,} channels; the limit is {limits.MAX_CHANNELS}.")


def cut_short(path: Path) -> InputError:
    return InputError(f"{path.name} is truncated: it holds fewer samples than its header says.")


def starts_with(path: Path, magic: bytes) -> bool:
    """Whether a file begins with these bytes."""
    with reading(path), path.open("rb") as stream:
        return stream.read(len(magic)) == magic
