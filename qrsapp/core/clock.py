"""Times within a recording, as people read them."""


def clock(seconds: float, decimals: int = 0) -> str:
    minutes, rest = divmod(round(max(seconds, 0), decimals), 60)
    hours, minutes = divmod(int(minutes), 60)
    tail = f"{rest:0{3 + decimals if decimals else 2}.{decimals}f}"
    return f"{hours}:{minutes:02}:{tail}" if hours else f"{minutes}:{tail}"
