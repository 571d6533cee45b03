"""Dates, times and durations. The local time zone is always UTC."""

import _calendar
from _calendar import checked_clock as _checked_clock, checked_fold as _checked_fold
from _calendar import checked_ordinal as _checked_ordinal, parse_ordinal as _parse_ordinal
from _calendar import date_text as _date_text, offset_text as _offset_text, time_text as _time_text
from _calendar import day_of as _day_of, month_of as _month_of, year_of as _year_of
from _calendar import from_ordinal as _from_ordinal
from _host import now_microseconds as _now_microseconds
from _ratios import Decimal as _Decimal

MINYEAR = 1
MAXYEAR = 9999

_SECOND = 1_000_000
_DAY = 86_400 * _SECOND
_SURELY_FITS = 100_000 * _DAY
_EPOCH_DAY = 719_163
_LAST_DAY = 3_652_059
_KEEP = object()
_blank = object.__new__


def _divide_to_even(numerator, denominator):
    if denominator < 0:
        numerator, denominator = -numerator, -denominator
    quotient, rest = divmod(numerator, denominator)
    return quotient + 1 if rest * 2 + quotient % 2 > denominator else quotient


def _either(value, current):
    return current if value is _KEEP else value


def _qualified(value):
    kind = type(value)
    return f"datetime.{kind.__name__}" if kind.__module__ == "datetime" else kind.__name__


def _unordered(reason):
    if reason is NotImplemented:
        return reason
    raise TypeError(reason)


class _Ordered:
    """Comparisons from `_compare`, which gives a sign, NotImplemented or why there is no order."""

    def __eq__(self, other):
        sign = self._compare(other)
        return sign if sign is NotImplemented else sign == 0

    def __lt__(self, other):
        sign = self._compare(other)
        return sign < 0 if type(sign) is int else _unordered(sign)

    def __le__(self, other):
        sign = self._compare(other)
        return sign <= 0 if type(sign) is int else _unordered(sign)

    def __gt__(self, other):
        sign = self._compare(other)
        return sign > 0 if type(sign) is int else _unordered(sign)

    def __ge__(self, other):
        sign = self._compare(other)
        return sign >= 0 if type(sign) is int else _unordered(sign)

    def __hash__(self):
        return hash(self._position())


class timedelta(_Ordered):
    """A duration, exact to the microsecond."""

    def __init__(
        self, days=0, seconds=0, microseconds=0, milliseconds=0, minutes=0, hours=0, weeks=0
    ):
        if type(days) is type(hours) is type(minutes) is type(seconds) is int and (
            microseconds == milliseconds == weeks == 0
        ):
            self._set((((days * 24 + hours) * 60 + minutes) * 60 + seconds) * _SECOND)
            return
        total, leftover = 0, 0.0
        for name, amount, unit in (
            ("microseconds", microseconds, 1),
            ("milliseconds", milliseconds, 1000),
            ("seconds", seconds, _SECOND),
            ("minutes", minutes, 60 * _SECOND),
            ("hours", hours, 3600 * _SECOND),
            ("days", days, _DAY),
            ("weeks", weeks, 7 * _DAY),
        ):
            if amount == 0:
                continue
            if isinstance(amount, int):
                total += amount * unit
            elif isinstance(amount, (float, _Decimal)):
                fraction = float((amount - int(amount)) * unit)
                total += int(amount) * unit + int(fraction)
                leftover += fraction - int(fraction)
            else:
                kind = type(amount).__name__
                raise TypeError(f"unsupported type for timedelta {name} component: {kind}")
        if leftover:
            total += round(leftover + total % 2) - total % 2
        self._set(total)

    def _set(self, total):
        if not -_SURELY_FITS < total < _SURELY_FITS and abs(total // _DAY) > 999_999_999:
            raise OverflowError(f"days={total // _DAY}; must have magnitude <= 999999999")
        self._total = total
        return self

    days = property(lambda self: self._total // _DAY)
    seconds = property(lambda self: self._total % _DAY // _SECOND)
    microseconds = property(lambda self: self._total % _SECOND)

    def total_seconds(self):
        """The whole duration in seconds."""
        return self._total / _SECOND

    def _position(self):
        return self._total

    def _compare(self, other):
        return self._total - other._total if isinstance(other, timedelta) else NotImplemented

    def __add__(self, other):
        if not isinstance(other, timedelta):
            return NotImplemented
        return _duration(self._total + other._total)

    def __sub__(self, other):
        if not isinstance(other, timedelta):
            return NotImplemented
        return _duration(self._total - other._total)

    def __mul__(self, factor):
        if not isinstance(factor, (int, float, _Decimal)):
            return NotImplemented
        numerator, denominator = factor.as_integer_ratio()
        return _duration(_divide_to_even(self._total * numerator, denominator))

    __rmul__ = __mul__

    def __truediv__(self, divisor):
        if isinstance(divisor, timedelta):
            return self._total / divisor._total
        if not isinstance(divisor, (int, float, _Decimal)):
            return NotImplemented
        numerator, denominator = divisor.as_integer_ratio()
        return _duration(_divide_to_even(self._total * denominator, numerator))

    def __floordiv__(self, divisor):
        if isinstance(divisor, timedelta):
            return self._total // divisor._total
        return _duration(self._total // divisor) if isinstance(divisor, int) else NotImplemented

    def __mod__(self, other):
        if not isinstance(other, timedelta):
            return NotImplemented
        return _duration(self._total % other._total)

    def __divmod__(self, other):
        return (self // other, self % other) if isinstance(other, timedelta) else NotImplemented

    def __neg__(self):
        return _duration(-self._total)

    def __pos__(self):
        return self

    def __abs__(self):
        return _duration(abs(self._total))

    def __bool__(self):
        return self._total != 0

    def __str__(self):
        days, seconds, fraction = self.days, self.seconds, self.microseconds
        text = f"{seconds // 3600}:{seconds // 60 % 60:02}:{seconds % 60:02}"
        if days:
            text = f"{days} day{'' if abs(days) == 1 else 's'}, {text}"
        return f"{text}.{fraction:06}" if fraction else text

    def __repr__(self):
        parts = {"days": self.days, "seconds": self.seconds, "microseconds": self.microseconds}
        shown = ", ".join(f"{name}={amount}" for name, amount in parts.items() if amount)
        return f"{_qualified(self)}({shown or 0})"


def _duration(microseconds):
    return _blank(timedelta)._set(microseconds)


def _split_clock(microseconds):
    seconds = microseconds // _SECOND
    return seconds // 3600, seconds // 60 % 60, seconds % 60, microseconds % _SECOND


class tzinfo:
    """The base class of time zones."""

    def utcoffset(self, dt):
        """How far this zone is ahead of UTC at a local time."""
        raise NotImplementedError("a tzinfo subclass must implement utcoffset()")

    def dst(self, dt):
        """How much of the offset is daylight saving time."""
        raise NotImplementedError("a tzinfo subclass must implement dst()")

    def tzname(self, dt):
        """The zone's name at a local time."""
        raise NotImplementedError("a tzinfo subclass must implement tzname()")

    def fromutc(self, dt):
        """Reads a datetime's fields as UTC, and gives that moment in this zone."""
        standard = dt + (dt.utcoffset() - dt.dst())
        return standard + standard.dst()


class timezone(tzinfo):
    """A time zone at a fixed offset from UTC."""

    def __init__(self, offset, name=None):
        if not isinstance(offset, timedelta):
            kind = type(offset).__name__
            raise TypeError(f"timezone() argument 1 must be datetime.timedelta, not {kind}")
        if abs(offset._total) >= _DAY:
            raise ValueError(
                "offset must be a timedelta strictly between -timedelta(hours=24) and "
                f"timedelta(hours=24), not {offset!r}."
            )
        self._offset = offset
        self._name = name

    def utcoffset(self, dt):
        return self._offset

    def dst(self, dt):
        return None

    def tzname(self, dt):
        return str(self)

    def fromutc(self, dt):
        return dt + self._offset

    def __eq__(self, other):
        return self._offset == other._offset if isinstance(other, timezone) else NotImplemented

    def __hash__(self):
        return hash(self._offset)

    def __str__(self):
        if self._name is not None:
            return self._name
        return "UTC" + _offset_text(self._offset._total or None)

    def __repr__(self):
        if self._name is not None:
            return f"datetime.timezone({self._offset!r}, {self._name!r})"
        return f"datetime.timezone({self._offset!r})" if self._offset else "datetime.timezone.utc"


UTC = timezone.utc = timezone(_duration(0))


def _zone_at(offset):
    if offset is None:
        return None
    return timezone(_duration(offset)) if offset else UTC


def _require_zone(zone):
    if zone is not None and not isinstance(zone, tzinfo):
        kind = type(zone).__name__
        raise TypeError(f"tzinfo argument must be None or of a tzinfo subclass, not type '{kind}'")
    return zone


class _Formatted(_Ordered):
    def __format__(self, spec):
        return self.strftime(spec) if spec else str(self)

    def __str__(self):
        return self.isoformat()


class date(_Formatted):
    """A day of the Gregorian calendar."""

    def __init__(self, year, month, day):
        self._ordinal = _checked_ordinal(year, month, day)

    year = property(lambda self: _year_of(self._ordinal))
    month = property(lambda self: _month_of(self._ordinal))
    day = property(lambda self: _day_of(self._ordinal))

    @classmethod
    def today(cls):
        """The current date."""
        return cls.fromtimestamp(_now_microseconds() / _SECOND)

    @classmethod
    def fromtimestamp(cls, timestamp):
        """The date at a number of seconds since 1970."""
        return cls.fromordinal(_EPOCH_DAY + int(timestamp // 86_400))

    @classmethod
    def fromordinal(cls, ordinal):
        """The date with a day number, where 0001-01-01 is 1."""
        if ordinal < 1:
            raise ValueError("ordinal must be >= 1")
        return cls(*_from_ordinal(ordinal))

    @classmethod
    def fromisoformat(cls, text, /):
        """Reads an ISO 8601 date."""
        return _date_at(cls, _parse_ordinal(text))

    @classmethod
    def fromisocalendar(cls, year, week, day):
        """The date with an ISO year, week and weekday."""
        return cls(*_calendar.from_iso_week(year, week, day))

    def replace(self, year=_KEEP, month=_KEEP, day=_KEEP):
        """A copy with some fields changed."""
        our_year, our_month, our_day = _from_ordinal(self._ordinal)
        return type(self)(_either(year, our_year), _either(month, our_month), _either(day, our_day))

    def toordinal(self):
        """The day number, where 0001-01-01 is 1."""
        return self._ordinal

    def weekday(self):
        """The day of the week, from 0 for Monday."""
        return (self._ordinal + 6) % 7

    def isoweekday(self):
        """The day of the week, from 1 for Monday."""
        return self.weekday() + 1

    def isocalendar(self):
        """The ISO year, week and weekday."""
        return _IsoCalendarDate((*_calendar.iso_week(self._ordinal), self.isoweekday()))

    def isoformat(self):
        """The date as YYYY-MM-DD."""
        return _date_text(self._ordinal)

    def strftime(self, format):
        """Writes the value by a format such as "%d %b %Y"."""
        return _calendar.strftime(format, self._ordinal, 0, None, "")

    def ctime(self):
        """The value as in "Sun Mar  1 09:00:00 2026"."""
        return self.strftime("%c")

    def timetuple(self):
        """The value as a time.struct_time."""
        from time import strptime

        return strptime(f"{date.isoformat(self)} {self.strftime('%T')}", "%Y-%m-%d %H:%M:%S")

    def _position(self):
        return self._ordinal

    def _compare(self, other):
        if type(other) is not date and (not isinstance(other, date) or isinstance(other, datetime)):
            return NotImplemented
        return self._ordinal - other._ordinal

    def _moved(self, days):
        return _date_at(type(self), _within_calendar(self._ordinal + days))

    def __add__(self, other):
        return self._moved(other.days) if isinstance(other, timedelta) else NotImplemented

    def __radd__(self, other):
        return self.__add__(other)

    def __sub__(self, other):
        if isinstance(other, timedelta):
            return self._moved(-other.days)
        days = self._compare(other)
        return days if days is NotImplemented else _duration(days * _DAY)

    def __repr__(self):
        return f"{_qualified(self)}{_from_ordinal(self._ordinal)}"


def _date_at(cls, ordinal):
    """The ordinal is within the calendar. Only a subclass has its constructor called."""
    if cls is not date:
        return cls(*_from_ordinal(ordinal))
    made = _blank(date)
    made._ordinal = ordinal
    return made


def _moment_at(cls, ordinal, clock, zone):
    """As `_date_at`, for a datetime."""
    if cls is not datetime:
        return cls(*_from_ordinal(ordinal), *_split_clock(clock), zone)
    made = _blank(datetime)
    made._ordinal = ordinal
    made._clock = clock
    made._zone = zone
    made._fold = 0
    return made


def _within_calendar(ordinal):
    if not 1 <= ordinal <= _LAST_DAY:
        raise OverflowError("date value out of range")
    return ordinal


class _IsoCalendarDate(tuple):
    year = property(lambda self: self[0])
    week = property(lambda self: self[1])
    weekday = property(lambda self: self[2])

    def __repr__(self):
        return f"datetime.IsoCalendarDate(year={self[0]}, week={self[1]}, weekday={self[2]})"


def _with_clock(cls):
    """Gives time and datetime the members that both have."""
    cls.hour = property(lambda self: self._clock // (3600 * _SECOND))
    cls.minute = property(lambda self: self._clock // (60 * _SECOND) % 60)
    cls.second = property(lambda self: self._clock // _SECOND % 60)
    cls.microsecond = property(lambda self: self._clock % _SECOND)
    cls.tzinfo = property(lambda self: self._zone)
    cls.fold = property(lambda self: self._fold)
    cls.utcoffset = lambda self: self._zone and self._zone.utcoffset(self._for_zone())
    cls.dst = lambda self: self._zone and self._zone.dst(self._for_zone())
    cls.tzname = lambda self: self._zone and self._zone.tzname(self._for_zone())
    return cls


def _offset_of(value):
    zone = value._zone
    if zone is None:
        return None
    offset = zone.utcoffset(value._for_zone())
    return None if offset is None else offset._total


def _clock_difference(left, right):
    """In microseconds, or None when only one of the two has an offset."""
    if left._zone is right._zone:
        return left._clock - right._clock
    ours, theirs = _offset_of(left), _offset_of(right)
    if (ours is None) != (theirs is None):
        return None
    return left._clock - (ours or 0) - right._clock + (theirs or 0)


def _clock_arguments(value):
    fields = list(_split_clock(value._clock))
    while len(fields) > 2 and fields[-1] == 0:
        fields.pop()
    zone = [] if value._zone is None else [f"tzinfo={value._zone!r}"]
    fold = ["fold=1"] * value._fold
    return ", ".join([*map(str, fields), *(zone + fold if isinstance(value, time) else fold + zone)])


def _clock_strftime(value, format, ordinal):
    name = value.tzname() if "%Z" in format else None
    offset = _offset_of(value) if "z" in format else None
    return _calendar.strftime(format, ordinal, value._clock, offset, name or "")


@_with_clock
class time(_Formatted):
    """A time of day, with an optional time zone."""

    def __init__(self, hour=0, minute=0, second=0, microsecond=0, tzinfo=None, *, fold=0):
        self._clock = _checked_clock(hour, minute, second, microsecond)
        self._zone = _require_zone(tzinfo)
        self._fold = _checked_fold(fold)

    @classmethod
    def fromisoformat(cls, text, /):
        """Reads an ISO 8601 time."""
        *fields, offset = _calendar.parse_iso_time(text)
        return cls(*fields, _zone_at(offset))

    def replace(
        self, hour=_KEEP, minute=_KEEP, second=_KEEP, microsecond=_KEEP, tzinfo=_KEEP, *, fold=_KEEP
    ):
        """A copy with some fields changed."""
        current = (*_split_clock(self._clock), self._zone)
        fields = map(_either, (hour, minute, second, microsecond, tzinfo), current)
        return type(self)(*fields, fold=_either(fold, self._fold))

    def isoformat(self, timespec="auto"):
        """The time as HH:MM:SS, with any fraction and offset."""
        return _time_text(self._clock, timespec, _offset_of(self))

    def strftime(self, format):
        """Writes the time by a format such as "%H:%M"."""
        return _clock_strftime(self, format, _calendar.to_ordinal(1900, 1, 1))

    def _for_zone(self):
        return None

    def _position(self):
        return self._clock - (_offset_of(self) or 0)

    def _compare(self, other):
        if not isinstance(other, time):
            return NotImplemented
        sign = _clock_difference(self, other)
        return "can't compare offset-naive and offset-aware times" if sign is None else sign

    def __repr__(self):
        return f"{_qualified(self)}({_clock_arguments(self)})"


@_with_clock
class datetime(date):
    """A date and a time of day, with an optional time zone."""

    def __init__(
        self, year, month, day, hour=0, minute=0, second=0, microsecond=0, tzinfo=None, *, fold=0
    ):
        self._ordinal = _checked_ordinal(year, month, day)
        self._clock = _checked_clock(hour, minute, second, microsecond)
        self._zone = _require_zone(tzinfo)
        self._fold = _checked_fold(fold)

    @classmethod
    def _from_epoch(cls, microseconds, zone):
        ordinal = _EPOCH_DAY + microseconds // _DAY
        if not 1 <= ordinal <= _LAST_DAY:
            raise ValueError(f"year {_from_ordinal(ordinal)[0]} is out of range")
        moment = _moment_at(cls, ordinal, microseconds % _DAY, _require_zone(zone))
        return moment if zone is None or zone is UTC else zone.fromutc(moment)

    @classmethod
    def now(cls, tz=None):
        """The current date and time, in a time zone or else in UTC without one."""
        return cls._from_epoch(_now_microseconds(), tz)

    @classmethod
    def utcnow(cls):
        """The current date and time in UTC, without a time zone."""
        return cls.now()

    @classmethod
    def fromtimestamp(cls, timestamp, tz=None):
        """The moment at a number of seconds since 1970."""
        if not isinstance(timestamp, (int, float, _Decimal)):
            kind = type(timestamp).__name__
            raise TypeError(f"'{kind}' object cannot be interpreted as an integer")
        whole = int(timestamp)
        return cls._from_epoch(whole * _SECOND + round((timestamp - whole) * 1e6), tz)

    @classmethod
    def utcfromtimestamp(cls, timestamp):
        """The moment at a number of seconds since 1970, without a time zone."""
        return cls.fromtimestamp(timestamp)

    @classmethod
    def combine(cls, date, time, tzinfo=_KEEP):
        """Joins a date and a time."""
        fields = (date.year, date.month, date.day, *_split_clock(time._clock))
        return cls(*fields, _either(tzinfo, time._zone), fold=time._fold)

    @classmethod
    def fromisoformat(cls, text, /):
        """Reads an ISO 8601 date, with an optional time and offset."""
        year, month, day, hour, minute, second, part, offset = _calendar.parse_iso_datetime(text)
        zone, ordinal = _zone_at(offset), _checked_ordinal(year, month, day)
        return _moment_at(cls, ordinal, _checked_clock(hour, minute, second, part), zone)

    @classmethod
    def strptime(cls, text, format, /):
        """Reads text by a format such as "%d/%m/%Y %H:%M"."""
        *fields, offset = _calendar.strptime(text, format)
        return cls(*fields, _zone_at(offset))

    def replace(
        self,
        year=_KEEP,
        month=_KEEP,
        day=_KEEP,
        hour=_KEEP,
        minute=_KEEP,
        second=_KEEP,
        microsecond=_KEEP,
        tzinfo=_KEEP,
        *,
        fold=_KEEP,
    ):
        """A copy with some fields changed."""
        current = (*_from_ordinal(self._ordinal), *_split_clock(self._clock), self._zone)
        given = (year, month, day, hour, minute, second, microsecond, tzinfo)
        return type(self)(*map(_either, given, current), fold=_either(fold, self._fold))

    def date(self):
        """The date part."""
        return _date_at(date, self._ordinal)

    def time(self):
        """The time part, without the time zone."""
        return time(*_split_clock(self._clock), fold=self._fold)

    def timetz(self):
        """The time part, with the time zone."""
        return time(*_split_clock(self._clock), self._zone, fold=self._fold)

    def timestamp(self):
        """The number of seconds since 1970."""
        return self._position() / _SECOND

    def astimezone(self, tz=None):
        """The same moment in another time zone."""
        if tz is not None and tz is self._zone:
            return self
        zone = timezone(_duration(0), "UTC") if tz is None else tz
        return self._from_epoch(self._position(), zone)

    def utctimetuple(self):
        """The value in UTC, as a time.struct_time."""
        from time import gmtime

        return gmtime(self._position() // _SECOND)

    def isoformat(self, sep="T", timespec="auto"):
        """The value as YYYY-MM-DDTHH:MM:SS, with any fraction and offset."""
        return _date_text(self._ordinal) + sep + _time_text(self._clock, timespec, _offset_of(self))

    def strftime(self, format):
        """Writes the value by a format such as "%Y-%m-%d %H:%M"."""
        return _clock_strftime(self, format, self._ordinal)

    def _for_zone(self):
        return self

    def _position(self):
        return (self._ordinal - _EPOCH_DAY) * _DAY + self._clock - (_offset_of(self) or 0)

    def _compare(self, other):
        if not isinstance(other, date):
            return NotImplemented
        if not isinstance(other, datetime):
            return "can't compare datetime.datetime to datetime.date"
        difference = _clock_difference(self, other)
        if difference is None:
            return "can't compare offset-naive and offset-aware datetimes"
        return (self._ordinal - other._ordinal) * _DAY + difference

    def __add__(self, other):
        if not isinstance(other, timedelta):
            return NotImplemented
        clock = self._clock + other._total
        ordinal = _within_calendar(self._ordinal + clock // _DAY)
        return _moment_at(type(self), ordinal, clock % _DAY, self._zone)

    def __sub__(self, other):
        if isinstance(other, timedelta):
            return self + -other
        if not isinstance(other, datetime):
            return NotImplemented
        difference = self._compare(other)
        if isinstance(difference, str):
            raise TypeError("can't subtract offset-naive and offset-aware datetimes")
        return _duration(difference)

    def __eq__(self, other):
        difference = self._compare(other)
        if difference != 0:
            return difference if difference is NotImplemented else False
        # As PEP 495 has it, a repeated or skipped time equals nothing in another zone.
        return self._zone is other._zone or not (self._is_ambiguous() or other._is_ambiguous())

    def __hash__(self):
        return hash((self.replace(fold=0) if self._fold else self)._position())

    def _is_ambiguous(self):
        if self._zone is None or type(self._zone) is timezone:
            return False
        return self.utcoffset() != self.replace(fold=1 - self._fold).utcoffset()

    def timetuple(self):
        """The value as a time.struct_time."""
        fields, saving = date.timetuple(self), self.dst()
        return fields if saving is None else type(fields)((*fields[:8], int(bool(saving))))

    def __str__(self):
        return self.isoformat(" ")

    def __repr__(self):
        day = "%d, %d, %d" % _from_ordinal(self._ordinal)
        return f"{_qualified(self)}({day}, {_clock_arguments(self)})"


timedelta.min, timedelta.max = _duration(-999_999_999 * _DAY), _duration(10**9 * _DAY - 1)
timedelta.resolution = time.resolution = datetime.resolution = _duration(1)
date.min, date.max, date.resolution = date(1, 1, 1), date(9999, 12, 31), _duration(_DAY)
time.min, time.max = time(), time(23, 59, 59, 999_999)
datetime.min, datetime.max = datetime(1, 1, 1), datetime(9999, 12, 31, 23, 59, 59, 999_999)
