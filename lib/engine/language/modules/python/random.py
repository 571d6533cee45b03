"""Random numbers. A seed gives the same numbers as in CPython. For tokens, use secrets."""

import math as _math
from _host import random_bytes as _random_bytes
from _twister import Twister as _Twister


def _seed_number(seed):
    if seed is None:
        return int.from_bytes(_random_bytes(32))
    if isinstance(seed, (str, bytes, bytearray)):
        import hashlib

        raw = seed.encode() if isinstance(seed, str) else seed
        return int.from_bytes(raw + hashlib.sha512(raw).digest())
    if isinstance(seed, (int, float)):
        return abs(seed) if isinstance(seed, int) else hash(seed) % 2**64
    raise TypeError("The only supported seed types are: None, int, float, str and bytes.")


def _whole(number, label):
    if number != int(number):
        raise ValueError(f"non-integer {label} for randrange()")
    return int(number)


def _first_above(totals, point):
    low, high = 0, len(totals) - 1
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if point < totals[middle] else (middle + 1, high)
    return low


class Random:
    """A generator of random numbers with its own state."""

    def __init__(self, x=None):
        self.seed(x)

    def seed(self, a=None, version=2):
        """Starts a repeatable sequence, or an unpredictable one for None."""
        # An unseeded generator asks the host for its seed only when it is first used.
        self._twister = None if a is None else _Twister(_seed_number(a))
        self._spare_gauss = None

    def _source(self):
        if self._twister is None:
            self._twister = _Twister(_seed_number(None))
        return self._twister

    def getstate(self):
        """The generator's state, for setstate."""
        return self._source().copy(), self._spare_gauss

    def __deepcopy__(self, memo=None):
        made = type(self)()
        made.setstate(self.getstate())
        return made

    __copy__ = __deepcopy__

    def setstate(self, state):
        """Goes back to a state from getstate."""
        self._twister, self._spare_gauss = state[0].copy(), state[1]

    def random(self):
        """A float from 0 up to, but not including, 1."""
        return self._source().fraction()

    def getrandbits(self, k, /):
        """An int of k random bits."""
        if k < 0:
            raise ValueError("number of bits must be non-negative")
        return self._source().bits(k)

    def randbytes(self, n):
        """n random bytes."""
        return self.getrandbits(n * 8).to_bytes(n, "little")

    def _below(self, limit):
        size = limit.bit_length()
        while (drawn := self.getrandbits(size)) >= limit:
            pass
        return drawn

    def randrange(self, start, stop=None, step=1):
        """An int from range(start, stop, step)."""
        if stop is None:
            if _whole(start, "arg 1") <= 0:
                raise ValueError("empty range for randrange()")
            return self._below(int(start))
        start, stop, step = _whole(start, "arg 1"), _whole(stop, "stop"), _whole(step, "step")
        if step == 0:
            raise ValueError("zero step for randrange()")
        size = -((start - stop) // step)
        if size <= 0:
            detail = f" ({start}, {stop}, {stop - start})" if step == 1 else ""
            raise ValueError("empty range for randrange()" + detail)
        return start + step * self._below(size)

    def randint(self, a, b):
        """An int from a to b, both included."""
        return self.randrange(a, b + 1)

    def choice(self, seq):
        """One item of a sequence."""
        if not len(seq):
            raise IndexError("Cannot choose from an empty sequence")
        return seq[self._below(len(seq))]

    def choices(self, population, weights=None, *, cum_weights=None, k=1):
        """k items, which may repeat, with optional weights."""
        if weights is None and cum_weights is None:
            return [population[int(self.random() * len(population))] for _ in range(k)]
        if weights is not None and cum_weights is not None:
            raise TypeError("Cannot specify both weights and cumulative weights")
        total = 0
        totals = cum_weights if weights is None else [total := total + each for each in weights]
        if len(totals) != len(population):
            raise ValueError("The number of weights does not match the population")
        if totals[-1] <= 0:
            raise ValueError("Total of weights must be greater than zero")
        return [population[_first_above(totals, self.random() * totals[-1])] for _ in range(k)]

    def shuffle(self, x):
        """Puts a list in random order, in place."""
        for last in range(len(x) - 1, 0, -1):
            other = self._below(last + 1)
            x[last], x[other] = x[other], x[last]

    def sample(self, population, k, *, counts=None):
        """k items from different positions of a sequence."""
        if isinstance(population, (set, frozenset, dict)):
            raise TypeError("Population must be a sequence.  For dicts or sets, use sorted(d).")
        if counts is not None:
            if len(counts) != len(population):
                raise ValueError("The number of counts does not match the population")
            total = 0
            totals = [total := total + each for each in counts]
            return [population[_first_above(totals, at)] for at in self.sample(range(total), k)]
        size = len(population)
        if not 0 <= k <= size:
            raise ValueError("Sample larger than population or is negative")
        # CPython changes method at this size, and the same seed must give the same sample.
        if size > 21 + (4 ** _math.ceil(_math.log(k * 3, 4)) if k > 5 else 0):
            chosen = {}
            while len(chosen) < k:
                at = self._below(size)
                chosen[at] = population[at]
            return list(chosen.values())
        pool, drawn = list(population), []
        for _ in range(k):
            at = self._below(len(pool))
            pool[at], pool[-1] = pool[-1], pool[at]
            drawn.append(pool.pop())
        return drawn

    def uniform(self, a, b):
        """A float between a and b."""
        return a + (b - a) * self.random()

    def triangular(self, low=0.0, high=1.0, mode=None):
        """A float between low and high, most likely near mode."""
        drawn = self.random()
        if high == low:
            return low
        peak = 0.5 if mode is None else (mode - low) / (high - low)
        if drawn > peak:
            return high + (low - high) * _math.sqrt((1.0 - drawn) * (1.0 - peak))
        return low + (high - low) * _math.sqrt(drawn * peak)

    def gauss(self, mu=0.0, sigma=1.0):
        """A float from a normal distribution, by the Box-Muller method."""
        deviate, self._spare_gauss = self._spare_gauss, None
        if deviate is None:
            angle = self.random() * _math.tau
            radius = _math.sqrt(-2.0 * _math.log(1.0 - self.random()))
            deviate, self._spare_gauss = _math.cos(angle) * radius, _math.sin(angle) * radius
        return mu + deviate * sigma

    def normalvariate(self, mu=0.0, sigma=1.0):
        """A float from a normal distribution, by the ratio of two uniform numbers."""
        while True:
            above, below = self.random() - 0.5, 1.0 - self.random()
            deviate = 1.7155277699214135 * above / below  # sqrt(8 / e)
            if deviate * deviate / 4.0 <= -_math.log(below):
                return mu + deviate * sigma

    def lognormvariate(self, mu, sigma):
        """A float whose logarithm is normally distributed."""
        return _math.exp(self.normalvariate(mu, sigma))

    def expovariate(self, lambd):
        """A float from an exponential distribution with mean 1 / lambd."""
        return -_math.log(1.0 - self.random()) / lambd

    def paretovariate(self, alpha):
        """A float from a Pareto distribution."""
        return (1.0 - self.random()) ** (-1.0 / alpha)

    def weibullvariate(self, alpha, beta):
        """A float from a Weibull distribution with scale alpha and shape beta."""
        return alpha * (-_math.log(1.0 - self.random())) ** (1.0 / beta)

    def gammavariate(self, alpha, beta):
        """A float from a gamma distribution with shape alpha and scale beta."""
        if alpha <= 0 or beta <= 0:
            raise ValueError("gammavariate: alpha and beta must be > 0.0")
        if alpha == 1:
            return -_math.log(1.0 - self.random()) * beta
        return (self._gamma_above_one(alpha) if alpha > 1 else self._gamma_below_one(alpha)) * beta

    def _gamma_above_one(self, shape):
        # Cheng's rejection method (1977).
        root = _math.sqrt(2.0 * shape - 1.0)
        while True:
            first = self.random()
            if not 1e-7 < first < 0.9999999:
                continue
            test = first * first * (1.0 - self.random())
            logit = _math.log(first / (1.0 - first)) / root
            candidate = shape * _math.exp(logit)
            if shape - _math.log(4.0) + (shape + root) * logit - candidate >= _math.log(test):
                return candidate

    def _gamma_below_one(self, shape):
        # Algorithm GS of Ahrens and Dieter (1974).
        bound = (_math.e + shape) / _math.e
        while True:
            point = bound * self.random()
            candidate = point ** (1.0 / shape) if point <= 1.0 else -_math.log((bound - point) / shape)
            if self.random() <= (_math.exp(-candidate) if point <= 1.0 else candidate ** (shape - 1.0)):
                return candidate

    def betavariate(self, alpha, beta):
        """A float from a beta distribution, between 0 and 1."""
        part = self.gammavariate(alpha, 1.0)
        return part and part / (part + self.gammavariate(beta, 1.0))

    def vonmisesvariate(self, mu, kappa):
        """An angle in radians around mu, the nearer the larger kappa is."""
        if kappa <= 1e-6:
            return _math.tau * self.random()
        # The rejection method of Best and Fisher (1979).
        half = 0.5 / kappa
        radius = half + _math.sqrt(1.0 + half * half)
        while True:
            cosine = _math.cos(_math.pi * self.random())
            share = cosine / (radius + cosine)
            if self.random() <= (1.0 - share) * _math.exp(share):
                break
        angle = _math.acos((1.0 / radius + cosine) / (1.0 + 1.0 / radius * cosine))
        return (mu + angle if self.random() > 0.5 else mu - angle) % _math.tau


class SystemRandom(Random):
    """A generator that cannot be predicted or seeded."""

    def random(self):
        return self.getrandbits(53) / 2**53

    def getrandbits(self, k, /):
        return int.from_bytes(_random_bytes((k + 7) // 8)) >> -k % 8


_system = SystemRandom()
_shared = Random()
seed = _shared.seed
getstate = _shared.getstate
setstate = _shared.setstate
random = _shared.random
getrandbits = _shared.getrandbits
randbytes = _shared.randbytes
randrange = _shared.randrange
randint = _shared.randint
choice = _shared.choice
choices = _shared.choices
shuffle = _shared.shuffle
sample = _shared.sample
uniform = _shared.uniform
triangular = _shared.triangular
gauss = _shared.gauss
normalvariate = _shared.normalvariate
lognormvariate = _shared.lognormvariate
expovariate = _shared.expovariate
paretovariate = _shared.paretovariate
weibullvariate = _shared.weibullvariate
gammavariate = _shared.gammavariate
betavariate = _shared.betavariate
vonmisesvariate = _shared.vonmisesvariate
