"""The log file of unexpected errors."""

import traceback
from contextlib import suppress
from datetime import datetime
from pathlib import Path


def log_fault(error: BaseException) -> str:
    """Append the error's kind and place to the log, and return a sentence for the user.

    The error's own text is shown but not logged: a library may quote a patient's header in it.
    """
    from platformdirs import user_log_path

    path = user_log_path("qrsapp") / "errors.log"
    frames = [
        f"  {Path(f.filename).name}:{f.lineno} in {f.name}\n"
        for f in traceback.extract_tb(error.__traceback__)
    ]
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a", encoding="utf-8") as file:
            file.writelines(
                [f"{datetime.now().isoformat(timespec='seconds')} {type(error).__name__}\n", *frames]
            )
    return f"Something went wrong inside qrsapp ({type(error).__name__}: {error}). Details are in {path}."
