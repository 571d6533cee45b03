"""Averages and spread. Sums are exact, and a result is rounded once."""

import math as _math


class StatisticsError(ValueError):
    """Raised when there is too little data."""


def _kind_of(data):
    """The type of a result: the one among the data that ints turn into."""
    kinds = {float if isinstance(value, float) else type(value) for value in data if not isinstance(value, int)}
    if len(kinds) < 2:
        return kinds.pop() if kinds else int
    if float in kinds:
        return float
    names = sorted(kind.__name__ for kind in kinds)
    raise TypeError(f"don't know how to coerce {names[0]} and {names[1]}")


def _scaled(data):
    """The data as integers over one common denominator, and the type of a result."""
    ratios = []
    for value in data:
        if not hasattr(value, "as_integer_ratio"):
            raise TypeError(f"can't convert type '{type(value).__name__}' to numerator/denominator")
        ratios.append(value.as_integer_ratio())
    scale = _math.lcm(*{denominator for _, denominator in ratios})
    integers = [numerator * (scale // denominator) for numerator, denominator in ratios]
    return integers, scale, _kind_of(data)


def _quotient(numerator, denominator, kind):
    if kind is int and numerator % denominator == 0:
        return numerator // denominator
    if kind is int or kind is float:
        return numerator / denominator
    common = _math.gcd(numerator, denominator)
    return kind(numerator // common) / (denominator // common)


def _non_finite(data):
    return [value for value in data if isinstance(value, float) and not _math.isfinite(value)]


def _at_least(count, data, message):
    data = list(data)
    if len(data) < count:
        raise StatisticsError(message)
    return data


def mean(data):
    """The arithmetic mean."""
    data = _at_least(1, data, "mean requires at least one data point")
    if special := _non_finite(data):
        return sum(special)
    integers, scale, kind = _scaled(data)
    return _quotient(sum(integers), scale * len(data), kind)


def fmean(data, weights=None):
    """The arithmetic mean as a float, with optional weights."""
    data = _at_least(1, data, "fmean requires at least one data point")
    weights = [1] * len(data) if weights is None else list(weights)
    if len(weights) != len(data):
        raise StatisticsError("data and weights must be the same length")
    if not _math.fsum(weights):
        raise StatisticsError("sum of weights must be non-zero")
    total = _math.fsum([value * weight for value, weight in zip(data, weights)])
    return total / _math.fsum(weights)


def geometric_mean(data):
    """The nth root of the product of n positive numbers."""
    data = list(data)
    if not data or min(data) <= 0:
        raise StatisticsError(
            "geometric mean requires a non-empty dataset containing positive numbers"
        )
    return _math.exp(fmean(map(_math.log, data)))


def harmonic_mean(data, weights=None):
    """The reciprocal of the mean of the reciprocals."""
    data = _at_least(1, data, "harmonic_mean requires at least one data point")
    if min(data) < 0:
        raise StatisticsError("harmonic mean does not support negative values")
    if len(data) == 1 and weights is None:
        return data[0]
    weights = [1] * len(data) if weights is None else list(weights)
    if len(weights) != len(data):
        raise StatisticsError("Number of weights does not match data size")
    if 0 in data:
        return 0
    integers, scale, kind = _scaled([weight / value for weight, value in zip(weights, data)])
    numerator, denominator = sum(weights).as_integer_ratio()
    return _quotient(numerator * scale, denominator * sum(integers), kind)


def _middle(data):
    ordered = sorted(_at_least(1, data, "no median for empty data"))
    return ordered[(len(ordered) - 1) // 2 : len(ordered) // 2 + 1]


def median(data):
    """The middle value, or the mean of the two middle values."""
    middle = _middle(data)
    return middle[0] if len(middle) == 1 else (middle[0] + middle[1]) / 2


def median_low(data):
    """The middle value, or the lower of the two."""
    return _middle(data)[0]


def median_high(data):
    """The middle value, or the higher of the two."""
    return _middle(data)[-1]


def multimode(data):
    """All the most common values, in the order first seen."""
    counts = {}
    for value in data:
        counts[value] = counts.get(value, 0) + 1
    highest = max(counts.values(), default=0)
    return [value for value, count in counts.items() if count == highest]


def mode(data):
    """The most common value; the first seen, in a tie."""
    return _at_least(1, multimode(data), "no mode for empty data")[0]


def quantiles(data, *, n=4, method="exclusive"):
    """The n - 1 points that cut the data into n equally likely parts."""
    if n < 1:
        raise StatisticsError("n must be at least 1")
    if method not in ("exclusive", "inclusive"):
        raise ValueError(f"Unknown method: {method!r}")
    data = sorted(_at_least(2, data, "must have at least two data points"))
    cuts = []
    for cut in range(1, n):
        # The cut's position among the data, counted from 0 in steps of 1/n.
        position = cut * (len(data) - 1) if method == "inclusive" else cut * (len(data) + 1) - n
        below = min(max(position // n, 0), len(data) - 2)
        past = position - below * n
        cuts.append((data[below] * (n - past) + data[below + 1] * past) / n)
    return cuts


def _spread(data, centre, lost_degrees, caller):
    """The variance as a numerator, a denominator and the type of the result."""
    least = "two data points" if lost_degrees else "one data point"
    data = _at_least(lost_degrees + 1, data, f"{caller} requires at least {least}")
    degrees = len(data) - lost_degrees
    if centre is not None:
        squares, scale, kind = _scaled([(value - centre) * (value - centre) for value in data])
        return sum(squares), scale * degrees, kind
    integers, scale, kind = _scaled(data)
    deviation = len(data) * sum(value * value for value in integers) - sum(integers) ** 2
    return deviation, scale * scale * len(data) * degrees, kind


def _square_root(numerator, denominator, kind):
    if hasattr(kind, "quantize"):
        from decimal import getcontext, localcontext

        # Rounding the variance first could change the root's last digit.
        with localcontext(prec=2 * getcontext().prec + 2):
            variance = _quotient(numerator, denominator, kind)
        return variance.sqrt()
    # A root with spare bits, whose lowest one records any remainder, is rounded correctly below.
    shift = max(0, 64 - (numerator.bit_length() - denominator.bit_length()) // 2)
    scaled = numerator << 2 * shift
    root = _math.isqrt(scaled // denominator)
    return (root | int(root * root * denominator != scaled)) / (1 << shift)


def variance(data, xbar=None):
    """The variance of a sample."""
    return _quotient(*_spread(data, xbar, 1, "variance"))


def pvariance(data, mu=None):
    """The variance of a whole population."""
    return _quotient(*_spread(data, mu, 0, "pvariance"))


def stdev(data, xbar=None):
    """The standard deviation of a sample."""
    return _square_root(*_spread(data, xbar, 1, "stdev"))


def pstdev(data, mu=None):
    """The standard deviation of a whole population."""
    return _square_root(*_spread(data, mu, 0, "pstdev"))


def _require_pairs(x, y, caller):
    if len(x) != len(y):
        raise StatisticsError(f"{caller} requires that both inputs have same number of data points")
    _at_least(2, x, f"{caller} requires at least two data points")


def _co_deviation(x, y):
    x_mean, y_mean = fmean(x), fmean(y)
    return _math.fsum([(a - x_mean) * (b - y_mean) for a, b in zip(x, y)])


def covariance(x, y, /):
    """The sample covariance of two sequences."""
    _require_pairs(x, y, "covariance")
    return _co_deviation(x, y) / (len(x) - 1)


def correlation(x, y, /):
    """Pearson's correlation coefficient."""
    _require_pairs(x, y, "correlation")
    spread = _math.sqrt(_co_deviation(x, x) * _co_deviation(y, y))
    if not spread:
        raise StatisticsError("at least one of the inputs is constant")
    return _co_deviation(x, y) / spread


def linear_regression(x, y, /, *, proportional=False):
    """The slope and intercept of the least-squares line."""
    from collections import namedtuple

    _require_pairs(x, y, "linear regression")
    if proportional:
        rise, run = _math.fsum([a * b for a, b in zip(x, y)]), _math.fsum([a * a for a in x])
    else:
        rise, run = _co_deviation(x, y), _co_deviation(x, x)
    if not run:
        raise StatisticsError("x is constant")
    intercept = 0.0 if proportional else fmean(y) - rise / run * fmean(x)
    return namedtuple("LinearRegression", "slope intercept")(rise / run, intercept)
