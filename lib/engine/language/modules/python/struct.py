"""Packs numbers and bytes into binary records, and unpacks them."""

from _floats import float_bytes as _float_bytes, float_of as _float_of
from _streams import as_bytes as _as_bytes

_STANDARD_SIZES = dict(x=1, c=1, s=1, p=1, b=1, B=1, h=2, H=2, i=4, I=4, l=4, L=4, q=8, Q=8, e=2, f=4, d=8)
_STANDARD_SIZES["?"] = 1
# The native layout is that of 64-bit Linux, on every machine.
_NATIVE_SIZES = dict(_STANDARD_SIZES, l=8, L=8, n=8, N=8, P=8)
_LARGEST = 2**63 - 1
_MOST_CACHED = 100
_compiled = {}


class error(Exception):
    """Raised for a bad format, and for values or bytes that do not fit it."""


def _runs(format):
    """Each code with its count."""
    count = None
    for char in format:
        if "0" <= char <= "9":
            count = (count or 0) * 10 + int(char)
            if count > _LARGEST:
                raise error("total struct size too long")
        elif count is not None or char not in " \t\n\r\v\f":
            yield char, 1 if count is None else count
            count = None
    if count is not None:
        raise error("repeat count given without format specifier")


class Struct:
    """A format, such as ">HI4s", that is read once and used many times."""

    def __init__(self, format):
        if not isinstance(format, (str, bytes)):
            kind = type(format).__name__
            raise TypeError(f"Struct() argument 1 must be a str or bytes object, not {kind}")
        self.format = format = format if isinstance(format, str) else format.decode()
        mark = format[0] if format and format[0] in "@=<>!" else ""
        self._is_native = mark in ("", "@")
        self._order = "big" if mark in (">", "!") else "little"
        sizes = _NATIVE_SIZES if self._is_native else _STANDARD_SIZES
        self._fields = []
        self.size = self._count = 0
        for code, count in _runs(format[len(mark) :]):
            if code not in sizes:
                raise error("bad char in struct format")
            size = sizes[code]
            if self._is_native:
                self.size += -self.size % size
            if code in "sp":
                size, count = count, 1
            if code != "x":
                self._fields.append((code, self.size, size, count))
                self._count += count
            self.size += size * count
        if self.size > _LARGEST:
            raise error("total struct size too long")

    def _int_bytes(self, code, size, value):
        if not isinstance(value, int):
            if not hasattr(value, "__index__"):
                raise error("required argument is not an integer")
            value = value.__index__()
        is_signed = code.islower()
        low = -(1 << (8 * size - 1)) if is_signed else 0
        high = low + (1 << 8 * size) - 1
        if not low <= value <= high:
            name = {"b": "byte", "B": "ubyte"}.get(code, f"'{code}'")
            raise error(f"{name} format requires {low} <= number <= {high}")
        return int(value).to_bytes(size, self._order, signed=is_signed)

    def _real_bytes(self, code, size, value):
        if not isinstance(value, (int, float)) and not hasattr(value, "__float__"):
            raise error("required argument is not a float")
        value = float(value)
        try:
            data = _float_bytes(value, size)
        except OverflowError:
            if not (self._is_native and code == "f"):
                raise
            data = _float_bytes(value * float("inf"), size)
        return data if self._order == "big" else data[::-1]

    def _bytes_of(self, code, size, value):
        if code in "sp":
            if not isinstance(value, (bytes, bytearray)):
                raise error(f"argument for '{code}' must be a bytes object")
            if code == "p":
                value = value[: max(size - 1, 0)]
                value = bytes([min(len(value), 255)]) + value
            return bytes(value[:size]).ljust(size, b"\0")
        if code == "c":
            if not isinstance(value, bytes) or len(value) != 1:
                raise error("char format requires a bytes object of length 1")
            return value
        if code == "?":
            return b"\1" if value else b"\0"
        return (self._real_bytes if code in "efd" else self._int_bytes)(code, size, value)

    def _value_of(self, code, data):
        if code in "sc":
            return data
        if code == "p":
            return data and data[1 : 1 + data[0]]
        if code == "?":
            return data != b"\0"
        if code in "efd":
            return _float_of(data if self._order == "big" else data[::-1])
        return int.from_bytes(data, self._order, signed=code.islower())

    def _pack(self, values, caller):
        if len(values) != self._count:
            raise error(f"{caller} expected {self._count} items for packing (got {len(values)})")
        parts, end, values = [], 0, iter(values)
        for code, start, size, count in self._fields:
            if start > end:
                parts.append(bytes(start - end))
            for _ in range(count):
                parts.append(self._bytes_of(code, size, next(values)))
            end = start + size * count
        return b"".join(parts).ljust(self.size, b"\0")

    def pack(self, *values):
        """The values as bytes."""
        return self._pack(values, "pack")

    def _start(self, buffer, offset, doing):
        if offset < 0:
            if offset + self.size > 0:
                lack = "no space to pack" if doing == "packing" else "not enough data to unpack"
                raise error(f"{lack} {self.size} bytes at offset {offset}")
            if offset + len(buffer) < 0:
                raise error(f"offset {offset} out of range for {len(buffer)}-byte buffer")
            return offset + len(buffer)
        if offset + self.size > len(buffer):
            raise error(
                f"{'pack_into' if doing == 'packing' else 'unpack_from'} requires a buffer of at least "
                f"{offset + self.size} bytes for {doing} {self.size} bytes at offset {offset} "
                f"(actual buffer size is {len(buffer)})"
            )
        return offset

    def pack_into(self, buffer, offset, /, *values):
        """Writes the values into a bytearray, from offset on."""
        if not isinstance(buffer, bytearray):
            raise TypeError(f"argument must be read-write bytes-like object, not {type(buffer).__name__}")
        start = self._start(buffer, offset, "packing")
        buffer[start : start + self.size] = self._pack(values, "pack_into")

    def unpack(self, buffer, /):
        """The tuple of values in bytes of exactly the format's size."""
        data = _as_bytes(buffer)
        if len(data) != self.size:
            raise error(f"unpack requires a buffer of {self.size} bytes")
        values = []
        for code, start, size, count in self._fields:
            for _ in range(count):
                values.append(self._value_of(code, data[start : start + size]))
                start += size
        return tuple(values)

    def unpack_from(self, buffer, offset=0):
        """The tuple of values that starts at offset."""
        start = self._start(buffer, offset, "unpacking")
        return self.unpack(buffer[start : start + self.size])

    def iter_unpack(self, buffer, /):
        """An iterator over the tuples in a run of records."""
        data = _as_bytes(buffer)
        if self.size == 0:
            raise error("cannot iteratively unpack with a struct of length 0")
        if len(data) % self.size:
            raise error(f"iterative unpacking requires a buffer of a multiple of {self.size} bytes")
        return (self.unpack(data[at : at + self.size]) for at in range(0, len(data), self.size))


def _struct(format):
    if format not in _compiled:
        if len(_compiled) >= _MOST_CACHED:
            _compiled.clear()
        _compiled[format] = Struct(format)
    return _compiled[format]


def calcsize(format, /):
    """The size in bytes of a record in this format."""
    return _struct(format).size


def pack(format, /, *values):
    """The values as bytes, in a format such as ">HI4s"."""
    return _struct(format)._pack(values, "pack")


def pack_into(format, buffer, offset, /, *values):
    """Writes the values into a bytearray, from offset on."""
    _struct(format).pack_into(buffer, offset, *values)


def unpack(format, buffer, /):
    """The tuple of values in bytes of exactly the format's size."""
    return _struct(format).unpack(buffer)


def unpack_from(format, /, buffer, offset=0):
    """The tuple of values that starts at offset."""
    return _struct(format).unpack_from(buffer, offset)


def iter_unpack(format, buffer, /):
    """An iterator over the tuples in a run of records."""
    return _struct(format).iter_unpack(buffer)
