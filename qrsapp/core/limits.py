"""Sizes beyond which input is refused. Each is above what a lab brings."""

MAX_CASES = 5_000_000
MAX_CLASSES = 100
MAX_DAYS = 14
MAX_CHANNELS = 256
MAX_PARAMETERS = 1_000
MIN_RATE_HZ = 50
MAX_RATE_HZ = 20_000
MAX_WHOLE_FILE_BYTES = 256 << 20  # of a file, or a channel, that its library can only read whole
