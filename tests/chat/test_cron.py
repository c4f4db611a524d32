from datetime import UTC, datetime, timedelta
from itertools import islice
from zoneinfo import ZoneInfo

import pytest

from bot.config.cron import checked_cron, firings, next_firing, shortest_gap_minutes
from bot.features.schedule.zone_lookup import zones_meant

NEW_YORK = ZoneInfo("America/New_York")


def fired(cron, start, count, zone=UTC, form="%a %d"):
    after = datetime.fromisoformat(start).replace(tzinfo=zone).timestamp()
    return [
        f"{datetime.fromtimestamp(at, zone):{form}}" for at in islice(firings(checked_cron(cron), zone, after), count)
    ]


@pytest.mark.parametrize(
    ("cron", "days"),
    [
        ("0 8 * * 0", ["Sun 03", "Sun 10"]),
        ("0 8 * * 7", ["Sun 03", "Sun 10"]),
        ("0 8 * * 1", ["Mon 04", "Mon 11"]),
        ("0 8 * * sun-thu", ["Sun 03", "Mon 04", "Tue 05", "Wed 06", "Thu 07", "Sun 10"]),
        ("0 8 * * FRI-SUN", ["Fri 01", "Sat 02", "Sun 03", "Fri 08"]),
        ("0 8 13 * fri", ["Fri 01", "Fri 08", "Wed 13", "Fri 15"]),
        ("0 8 31 * *", ["Sun 31", "Wed 31"]),
        ("@weekly", ["Sun 03", "Sun 10"]),
    ],
)
def test_cron_means_what_it_means_in_unix(cron, days):
    assert fired(cron, "2027-01-01", len(days)) == days


@pytest.mark.parametrize(
    ("cron", "start", "times"),
    [
        ("30 2 * * *", "2027-03-13", ["13 02:30 EST", "14 03:00 EDT", "15 02:30 EDT"]),
        ("30 1 * * *", "2027-03-13", ["13 01:30 EST", "14 01:30 EST", "15 01:30 EDT"]),
        ("30 1 * * *", "2027-11-06", ["06 01:30 EDT", "07 01:30 EDT", "08 01:30 EST"]),
        ("30 2 * * *", "2027-11-06", ["06 02:30 EDT", "07 02:30 EST", "08 02:30 EST"]),
    ],
)
def test_a_daily_time_fires_once_a_day_across_a_clock_change(cron, start, times):
    assert fired(cron, start, 3, NEW_YORK, "%d %H:%M %Z") == times


def test_a_late_firing_in_the_repeated_hour_is_not_followed_by_another():
    second_time_round = datetime(2027, 11, 7, 1, 10, fold=1, tzinfo=NEW_YORK).timestamp()
    following = next_firing("30 1 * * *", NEW_YORK, second_time_round)
    assert following == datetime(2027, 11, 8, 1, 30, tzinfo=NEW_YORK).timestamp()


@pytest.mark.parametrize("cron", ["", "daily", "* * * * * *", "60 * * * *", "0 8 * * 8", "0 8 30 2 *", "*/0 * * * *"])
def test_what_is_not_cron_is_refused(cron):
    with pytest.raises(ValueError, match="five fields"):
        checked_cron(cron)


@pytest.mark.parametrize(("cron", "gap"), [("0 8 * * 1", 1440), ("0,5 8 * * *", 5), ("*/45 * * * *", 15)])
def test_the_shortest_gap_counts(cron, gap):
    assert shortest_gap_minutes(cron) == gap


@pytest.mark.parametrize(
    ("text", "hours"),
    [("Tokyo.", 9), ("asia/tokyo", 9), ("东京", 9), ("UTC+9", 9), ("gmt -3", -3), ("+5:30", 5.5), ("UTC", 0)],
)
def test_a_zone_is_found_by_city_name_or_offset(text, hours):
    (zone,) = zones_meant(text)
    assert {ZoneInfo(zone).utcoffset(datetime(2027, month, 1)) for month in (1, 7)} == {timedelta(hours=hours)}


@pytest.mark.parametrize("text", ["", "yes", "no", "never mind", "UTC-14", "UTC+5:17", "../../etc/passwd", "2"])
def test_other_words_name_no_zone(text):
    assert zones_meant(text) == []
