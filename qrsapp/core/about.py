"""The product's version and notice, and where its shipped files are."""

from pathlib import Path

VERSION = "2.1.1"
RESEARCH_ONLY = "For research, not a medical device."


def shipped(folder: str) -> Path:
    """The "resources" or "docs" folder: inside the package once installed, beside it in a checkout."""
    package = Path(__file__).resolve().parents[1]
    return package / folder if (package / folder).is_dir() else package.parent / folder
