"""The command line: parse, call the engine, print."""

import sys
from io import TextIOWrapper
from pathlib import Path
from typing import NoReturn

from qrsapp.core.error_log import log_fault
from qrsapp.core.errors import InputError


def main() -> NoReturn:
    """Run the command that the program's arguments name, and exit."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, TextIOWrapper):
            # Windows would write redirected output in a code page, which lacks most letters.
            stream.reconfigure(encoding="utf-8" if sys.platform == "win32" else None, errors="replace")
    sys.exit(run(sys.argv[1:]))


def run(arguments: list[str]) -> int:
    """Run one command and return its exit status. A failure is one plain message."""
    try:
        return _dispatch(arguments)
    except InputError as error:
        from qrsapp.cli.output import explained

        print(f"qrsapp: {explained(error)}", file=sys.stderr)
        return 1
    except OSError as error:
        print(
            f"qrsapp: {error.filename or 'A file'} cannot be used: {error.strerror or error}.",
            file=sys.stderr,
        )
        return 1
    except KeyboardInterrupt:
        return 130
    except Exception as error:
        print(f"qrsapp: {log_fault(error)}", file=sys.stderr)
        return 70


def _dispatch(arguments: list[str]) -> int:
    import typer

    import qrsapp.cli.commands  # noqa: F401 - it registers the commands
    from qrsapp.cli.common import app, open_window

    commands = {command.name for command in app.registered_commands}
    if not arguments or (arguments[0] not in commands and not arguments[0].startswith("-")):
        paths = [Path(argument) for argument in arguments]
        for path in paths:
            if not path.exists() and not Path(f"{path}.hea").exists():
                raise InputError(f"“{path}” is neither a command nor a file. See qrsapp --help.")
        return open_window(paths)
    try:
        return int(app(arguments, prog_name="qrsapp", standalone_mode=False) or 0)
    except typer.Abort:
        return 130
    except typer.TyperException as error:
        print(f"qrsapp: {error.format_message()}", file=sys.stderr)
        return 2
