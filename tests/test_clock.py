import pytest

from qrsapp.core.clock import duration, elapsed, parse_time, ticks, time_text
from qrsapp.core.errors import InputError

EVENING, DAY = 22 * 3600 + 30, 86_400


@pytest.mark.parametrize(
    ("seconds", "decimals", "text"),
    [(9, 0, "9s"), (309, 0, "5m 09s"), (7_509.3, 1, "2h 05m 09.3s"), (59.96, 1, "1m 00.0s")],
)
def test_elapsed_time_has_units_and_no_colon(seconds, decimals, text):
    assert elapsed(seconds, decimals) == text


def test_a_moment_is_a_time_of_day_where_the_start_is_known():
    assert time_text(7_200.25, EVENING, 1) == "00:00:30.2 day 2"
    assert time_text(7_200.25, None) == "2h 00m 00s"


def test_ticks_fall_on_round_times_of_day_and_name_midnight():
    assert ticks(0, 11_000, EVENING, 3_000) == [(3_570, "23:00"), (7_170, "day 2"), (10_770, "01:00")]
    assert ticks(1, 4_000, None, 1_700) == [(1_800, "30m"), (3_600, "1h 00m")]
    assert ticks(0.1, 0.6, None, 0.3) == [(0.5, "0.5s")]


@pytest.mark.parametrize(
    ("text", "start_s", "length", "seconds"),
    [
        ("1h 20m", EVENING, DAY, 4_800),
        ("2 min 3,5 s", None, DAY, 123.5),
        ("23:00", EVENING, DAY, 3_570),
        ("22:00", EVENING, DAY, 0),
        ("1:00 am", EVENING, DAY, 10_770),
        ("23:00:00 day 2", EVENING, 2 * DAY, DAY + 3_570),
        ("1:20:00", None, DAY, 4_800),
        ("12:30", None, 1_800, 750),
    ],
)
def test_a_typed_time_is_understood(text, start_s, length, seconds):
    assert parse_time(text, start_s, length) == seconds


@pytest.mark.parametrize("start_s", [None, EVENING])
def test_every_time_that_is_shown_can_be_typed(start_s):
    for seconds in (0, 61.5, 7_200, 200_000):
        assert parse_time(time_text(seconds, start_s, 1), start_s, 3 * DAY) == seconds


@pytest.mark.parametrize(
    ("text", "start_s", "cause"),
    [
        ("12:30", None, "12h 30m or 12m 30s"),
        ("90", None, "with its units"),
        ("", EVENING, "time of day"),
        ("2:00 pm", None, "does not state"),
        ("30:00", EVENING, "no time of day"),
        ("25h", None, "outside the recording"),
        ("21:00 day 1", EVENING, "from 22:00:30"),
    ],
)
def test_an_unclear_time_is_refused_with_its_cause(text, start_s, cause):
    with pytest.raises(InputError, match=cause):
        parse_time(text, start_s, DAY)


def test_a_duration_has_the_units_of_elapsed_time():
    assert [duration(each) for each in (2.44, 59.97, 93, 3_599.6, 86_290)] == [
        "2.4 s",
        "1m 00s",
        elapsed(93),
        "1h 00m",
        "23h 58m",
    ]
