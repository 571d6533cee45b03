"""The IANA time zones, such as "Europe/Berlin"."""

import datetime as _datetime

import _zones
from _zones import offset_at_utc as _offset_at_utc, period_at_wall as _period_at_wall
from datetime import _duration

_SECOND = 1_000_000
_EPOCH_DAY = 719_163

TZPATH = ()


class ZoneInfoNotFoundError(KeyError):
    """Raised for a name that no time zone has."""


def _wall_seconds(dt):
    return (dt._ordinal - _EPOCH_DAY) * 86_400 + dt._clock // _SECOND


def _make(cls, key):
    if not isinstance(key, str):
        raise TypeError(f"expected str, bytes or os.PathLike object, not {type(key).__name__}")
    if key.startswith("/"):
        raise ValueError(f"ZoneInfo keys may not be absolute paths, got: {key}")
    if key not in _KEYS:
        raise ZoneInfoNotFoundError(f"No time zone found with key {key}")
    zone = object.__new__(cls)
    zone._key = key
    return zone


class ZoneInfo(_datetime.tzinfo):
    """A time zone with its daylight saving rules. The same key gives the same object."""

    def __init_subclass__(cls):
        cls._made = {}

    def __new__(cls, key):
        zone = cls._made.get(key)
        if zone is None:
            zone = cls._made[key] = _make(cls, key)
        return zone

    key = property(lambda self: self._key)

    @classmethod
    def no_cache(cls, key):
        """A new object for the zone."""
        return _make(cls, key)

    def _period(self, dt):
        """The offset and its daylight saving part, in seconds, and the abbreviation."""
        if dt is None:
            return _zones.only_period(self._key)
        return _period_at_wall(self._key, _wall_seconds(dt), dt._fold)

    def utcoffset(self, dt):
        """How far the zone is ahead of UTC at a local time."""
        period = self._period(dt)
        return period and _duration(period[0] * _SECOND)

    def dst(self, dt):
        """How much of the offset is daylight saving time."""
        period = self._period(dt)
        return period and _duration(period[1] * _SECOND)

    def tzname(self, dt):
        """The zone's abbreviation at a local time, such as "CEST"."""
        period = self._period(dt)
        return period and period[2]

    def fromutc(self, dt):
        """Reads a datetime's fields as UTC, and gives that moment in this zone."""
        if not isinstance(dt, _datetime.datetime):
            raise TypeError("fromutc: argument must be a datetime")
        if dt._zone is not self:
            raise ValueError("fromutc: dt.tzinfo is not self")
        offset, is_repeated = _offset_at_utc(self._key, _wall_seconds(dt))
        local = dt + _duration(offset * _SECOND)
        return local.replace(fold=1) if is_repeated else local

    def __copy__(self):
        return self

    def __deepcopy__(self, memo):
        return self

    def __str__(self):
        return self._key

    def __repr__(self):
        name = "zoneinfo.ZoneInfo" if type(self) is ZoneInfo else type(self).__name__
        return f"{name}(key={self._key!r})"


_KEYS = frozenset(_zones.names())

# All are made here, so that asking for one never writes to what the requests share.
ZoneInfo._made = {key: _make(ZoneInfo, key) for key in _zones.names()}


def available_timezones():
    """The set of every zone's key."""
    return set(_KEYS)
