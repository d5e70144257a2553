"""Times within a recording, as people read them."""


def clock(seconds: float, decimals: int = 0) -> str:
    minutes, rest = divmod(round(max(seconds, 0), decimals), 60)
    hours, minutes = divmod(int(minutes), 60)
    tail = f"{rest:0{3 + decimals if decimals else 2}.{decimals}f}"
    return f"{hours}:{minutes:02}:{tail}" if hours else f"{minutes}:{tail}"


def time_of_day(seconds: float, with_day: bool = True) -> str:
    """Seconds from the first day's midnight, as "14:05:09" or "02:10:00 day 2"."""
    day, rest = divmod(int(seconds), 86_400)
    text = f"{rest // 3600:02}:{rest // 60 % 60:02}:{rest % 60:02}"
    return f"{text} day {day + 1}" if day and with_day else text
