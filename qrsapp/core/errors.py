"""The errors whose text is meant for the user."""

from collections.abc import Mapping, Sequence
from typing import TypeVar

T = TypeVar("T")


class InputError(ValueError):
    """Something the user gave cannot be used. The text names it and the cause, in one plain message."""


class MissingOptionError(InputError):
    """A file cannot be read until the user states something, such as its rate or unit."""

    def __init__(self, message: str, option: str = "", choices: Sequence[str] = ()) -> None:
        super().__init__(f"{message} Choose the {option}: {', '.join(choices)}." if choices else message)
        self.cause, self.option, self.choices = message, option, tuple(choices)


class StaleModelError(InputError):
    """A model expects the measurements of another version."""

    def __init__(self, model: str) -> None:
        super().__init__(
            f"The model “{model}” was trained on beats measured by another version of qrsapp. It keeps its "
            "results and its calls on the records that it had. For anything else, train it again."
        )


def choose(what: str, name: str, choices: Mapping[str, T]) -> T:
    """Look up a name that the user typed, or say which names there are."""
    if name in choices:
        return choices[name]
    listed = ", ".join(list(choices)[:12]) + (", …" if len(choices) > 12 else "")
    raise InputError(f"There is no {what} “{name}”." + (f" Choose from: {listed}." if choices else ""))
