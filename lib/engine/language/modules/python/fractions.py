"""Exact fractions."""

import math as _math
import re as _re

from _ratios import Decimal as _Decimal
from _ratios import hash_ratio as _hash_ratio

_DIGITS = r"\d+(?:_\d+)*"
_LITERAL = rf"\s*([-+]?)({_DIGITS})?(?:/({_DIGITS})|(?:\.({_DIGITS})?)?(?:[eE]([-+]?{_DIGITS}))?)\s*"


def _parse(text):
    match = _re.fullmatch(_LITERAL, text)
    sign, whole, divisor, fraction, power = match.groups() if match else [None] * 5
    if whole is None and fraction is None:
        raise ValueError(f"Invalid literal for Fraction: {text!r}")
    fraction = (fraction or "").replace("_", "")
    numerator = int(sign + (whole or "0") + fraction)
    exponent = int(power or 0) - len(fraction)
    return numerator * 10 ** max(exponent, 0), int(divisor or 1) * 10 ** max(-exponent, 0)


def _ratio_of(value):
    if isinstance(value, (int, float, Fraction, _Decimal)):
        return value.as_integer_ratio()
    if isinstance(value, str):
        return _parse(value)
    raise TypeError("argument should be a string or a Rational instance")


def _operators(exact, inexact):
    """An operator and its reflection. `exact` gets both numerators and denominators."""

    def apply(left, right):
        if isinstance(left, float) or isinstance(right, float):
            return inexact(float(left), float(right))
        return exact(*left.as_integer_ratio(), *right.as_integer_ratio())

    def forward(self, other):
        return apply(self, other) if isinstance(other, (int, float, Fraction)) else NotImplemented

    def reflected(self, other):
        return apply(other, self) if isinstance(other, (int, float, Fraction)) else NotImplemented

    return forward, reflected


def _comparison(holds):
    def compare(self, other):
        if not isinstance(other, (int, float, Fraction, _Decimal)):
            return NotImplemented
        if isinstance(other, float) and not _math.isfinite(other):
            return holds(0, other)
        if isinstance(other, _Decimal) and not other.is_finite():
            return holds(0, other)
        numerator, denominator = other.as_integer_ratio()
        return holds(self._numerator * denominator, numerator * self._denominator)

    return compare


class Fraction:
    """A ratio of two ints in lowest terms. It also reads a float, a Decimal, or text such as "3/4"."""

    def __new__(cls, numerator=0, denominator=None):
        if denominator is None:
            numerator, denominator = _ratio_of(numerator)
        elif isinstance(numerator, (int, Fraction)) and isinstance(denominator, (int, Fraction)):
            (a, b), (c, d) = numerator.as_integer_ratio(), denominator.as_integer_ratio()
            numerator, denominator = a * d, b * c
        else:
            raise TypeError("both arguments should be Rational instances")
        if denominator == 0:
            raise ZeroDivisionError(f"Fraction({numerator}, 0)")
        common = _math.gcd(numerator, denominator) * (-1 if denominator < 0 else 1)
        self = object.__new__(cls)
        self._numerator = numerator // common
        self._denominator = denominator // common
        return self

    numerator = property(lambda self: self._numerator)
    denominator = property(lambda self: self._denominator)
    real = property(lambda self: +self)
    imag = property(lambda self: 0)

    @classmethod
    def from_float(cls, f):
        """The exact value of a float."""
        if not isinstance(f, (int, float)):
            raise TypeError(f"{cls.__name__}.from_float() only takes floats, not {f!r} ({type(f).__name__})")
        return cls(f)

    @classmethod
    def from_decimal(cls, dec):
        """The exact value of a Decimal."""
        if not isinstance(dec, (int, _Decimal)):
            raise TypeError(f"{cls.__name__}.from_decimal() only takes Decimals, not {dec!r} ({type(dec).__name__})")
        return cls(dec)

    def as_integer_ratio(self):
        """The numerator and the denominator."""
        return self._numerator, self._denominator

    def limit_denominator(self, max_denominator=1000000):
        """The nearest fraction whose denominator is at most max_denominator."""
        if max_denominator < 1:
            raise ValueError("max_denominator should be at least 1")
        if self._denominator <= max_denominator:
            return Fraction(self)
        # The best candidates are the last convergent of the continued fraction that fits, and the
        # largest step towards the next one that fits.
        earlier, latest = (0, 1), (1, 0)
        rest, divisor = self.as_integer_ratio()
        while earlier[1] + rest // divisor * latest[1] <= max_denominator:
            term = rest // divisor
            earlier, latest = latest, (earlier[0] + term * latest[0], earlier[1] + term * latest[1])
            rest, divisor = divisor, rest % divisor
        steps = (max_denominator - earlier[1]) // latest[1]
        between = Fraction(earlier[0] + steps * latest[0], earlier[1] + steps * latest[1])
        return min(Fraction(*latest), between, key=lambda candidate: abs(candidate - self))

    __add__, __radd__ = _operators(
        lambda a, b, c, d: Fraction(a * d + c * b, b * d), lambda x, y: x + y
    )
    __sub__, __rsub__ = _operators(
        lambda a, b, c, d: Fraction(a * d - c * b, b * d), lambda x, y: x - y
    )
    __mul__, __rmul__ = _operators(lambda a, b, c, d: Fraction(a * c, b * d), lambda x, y: x * y)
    __truediv__, __rtruediv__ = _operators(
        lambda a, b, c, d: Fraction(a * d // (_math.gcd(a, c) or 1), b * c // (_math.gcd(a, c) or 1)),
        lambda x, y: x / y,
    )
    __floordiv__, __rfloordiv__ = _operators(lambda a, b, c, d: a * d // (b * c), lambda x, y: x // y)
    __mod__, __rmod__ = _operators(
        lambda a, b, c, d: Fraction(a * d % (b * c), b * d), lambda x, y: x % y
    )
    __divmod__, __rdivmod__ = _operators(
        lambda a, b, c, d: (a * d // (b * c), Fraction(a * d % (b * c), b * d)), divmod
    )

    def __pow__(self, power):
        if not isinstance(power, (int, float, Fraction)):
            return NotImplemented
        if isinstance(power, float) or power != int(power):
            return float(self) ** float(power)
        raised = (self._numerator ** abs(int(power)), self._denominator ** abs(int(power)))
        return Fraction(*raised) if power >= 0 else Fraction(*reversed(raised))

    def __rpow__(self, base):
        if isinstance(base, int) and self._denominator == 1 and self._numerator < 0:
            return Fraction(base) ** self
        return base ** (self._numerator if self._denominator == 1 else float(self))

    __eq__ = _comparison(lambda x, y: x == y)
    __lt__ = _comparison(lambda x, y: x < y)
    __le__ = _comparison(lambda x, y: x <= y)
    __gt__ = _comparison(lambda x, y: x > y)
    __ge__ = _comparison(lambda x, y: x >= y)

    def __hash__(self):
        return _hash_ratio(self._numerator, self._denominator)

    def __pos__(self):
        return Fraction(self)

    def __neg__(self):
        return Fraction(-self._numerator, self._denominator)

    def __abs__(self):
        return Fraction(abs(self._numerator), self._denominator)

    def __bool__(self):
        return self._numerator != 0

    def __float__(self):
        return self._numerator / self._denominator

    def __floor__(self):
        return self._numerator // self._denominator

    def __ceil__(self):
        return -(-self._numerator // self._denominator)

    def __trunc__(self):
        return self.__ceil__() if self._numerator < 0 else self.__floor__()

    __int__ = __trunc__

    def __round__(self, ndigits=None):
        if ndigits is not None:
            unit = Fraction(10) ** -ndigits
            return round(self / unit) * unit
        below, rest = divmod(self._numerator, self._denominator)
        return below + 1 if 2 * rest + below % 2 > self._denominator else below

    def __copy__(self):
        return self

    def __deepcopy__(self, memo):
        return self

    def __repr__(self):
        return f"{type(self).__name__}({self._numerator}, {self._denominator})"

    def __str__(self):
        if self._denominator == 1:
            return str(self._numerator)
        return f"{self._numerator}/{self._denominator}"
