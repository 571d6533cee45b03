"""The clock, in seconds since 1970. The local time zone is always UTC."""

import _calendar
import _host
from _ratios import Decimal as _Decimal

timezone = altzone = daylight = 0
tzname = ("UTC", "UTC")

_EPOCH_DAY = 719_163
_FIELDS = "year mon mday hour min sec wday yday isdst".split()
_latest = 0


class struct_time(tuple):
    """A moment as nine fields, from tm_year to tm_isdst."""

    tm_zone = "UTC"
    tm_gmtoff = 0

    def __getattr__(self, name):
        if not name.startswith("tm_") or name[3:] not in _FIELDS:
            raise AttributeError(f"'time.struct_time' object has no attribute {name!r}")
        return self[_FIELDS.index(name[3:])]

    def __repr__(self):
        pairs = ", ".join(f"tm_{name}={value}" for name, value in zip(_FIELDS, self))
        return f"time.struct_time({pairs})"


def time():
    """The current time in seconds."""
    return _host.now_microseconds() / 1e6


def time_ns():
    """The current time in nanoseconds."""
    return _host.now_microseconds() * 1000


def monotonic_ns():
    """A clock in nanoseconds that never goes back."""
    global _latest
    _latest = max(_latest, time_ns())
    return _latest


def monotonic():
    """A clock in seconds that never goes back, for measuring durations."""
    return monotonic_ns() / 1e9


perf_counter = monotonic
perf_counter_ns = monotonic_ns


def sleep(seconds, /):
    """Waits. The wait counts against the time limit."""
    if isinstance(seconds, _Decimal):
        seconds = float(seconds)
    if not isinstance(seconds, (int, float)):
        raise TypeError(f"'{type(seconds).__name__}' object cannot be interpreted as an integer")
    if not seconds >= 0:
        raise ValueError("sleep length must be non-negative")
    _host.sleep(seconds)


def _struct(year, month, day, hour, minute, second, is_dst):
    ordinal = _calendar.to_ordinal(year, month, day)
    day_of_year = ordinal - _calendar.to_ordinal(year, 1, 1) + 1
    fields = (year, month, day, hour, minute, second, (ordinal + 6) % 7, day_of_year, is_dst)
    return struct_time(fields)


def gmtime(seconds=None, /):
    """A moment, by default now, as a struct_time."""
    days, rest = divmod(int((time() if seconds is None else seconds) // 1), 86_400)
    day = _calendar.from_ordinal(_EPOCH_DAY + days)
    return _struct(*day, rest // 3600, rest // 60 % 60, rest % 60, 0)


localtime = gmtime


def mktime(moment, /):
    """The seconds since 1970 of a struct_time."""
    year, month, day, hour, minute, second = moment[:6]
    first = _calendar.to_ordinal(year + (month - 1) // 12, (month - 1) % 12 + 1, 1)
    return float((first + day - 1 - _EPOCH_DAY) * 86_400 + hour * 3600 + minute * 60 + second)


def strftime(format, moment=None, /):
    """Writes a struct_time, by default now, by a format such as "%Y-%m-%d"."""
    days, rest = divmod(int(time() if moment is None else mktime(moment)), 86_400)
    return _calendar.strftime(format, _EPOCH_DAY + days, rest * 1_000_000, 0, "UTC")


def strptime(string, format="%a %b %d %H:%M:%S %Y", /):
    """Reads text by a format, as a struct_time."""
    return _struct(*_calendar.strptime(string, format)[:6], -1)


def asctime(moment=None, /):
    """A struct_time as in "Sun Mar  1 09:00:00 2026"."""
    return strftime("%c", moment)


def ctime(seconds=None, /):
    """Seconds since 1970 as in "Sun Mar  1 09:00:00 2026"."""
    return asctime(gmtime(seconds))
