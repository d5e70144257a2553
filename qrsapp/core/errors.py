"""The errors whose text is meant for the user."""


class InputError(ValueError):
    """Something the user gave cannot be used. The text names it and the cause, in one plain message."""


class MissingOptionError(InputError):
    """A file cannot be read until the user states something, such as its rate or unit."""

    def __init__(self, message: str, option: str = "") -> None:
        super().__init__(message)
        self.option = option
