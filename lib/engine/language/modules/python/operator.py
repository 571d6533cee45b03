"""Python's operators as functions, and the getters that sorting keys are made of."""


def lt(a, b, /):
    """a < b."""
    return a < b


def le(a, b, /):
    """a <= b."""
    return a <= b


def eq(a, b, /):
    """a == b."""
    return a == b


def ne(a, b, /):
    """a != b."""
    return a != b


def ge(a, b, /):
    """a >= b."""
    return a >= b


def gt(a, b, /):
    """a > b."""
    return a > b


def is_(a, b, /):
    """a is b."""
    return a is b


def is_not(a, b, /):
    """a is not b."""
    return a is not b


def add(a, b, /):
    """a + b."""
    return a + b


def sub(a, b, /):
    """a - b."""
    return a - b


def mul(a, b, /):
    """a * b."""
    return a * b


def truediv(a, b, /):
    """a / b."""
    return a / b


def floordiv(a, b, /):
    """a // b."""
    return a // b


def mod(a, b, /):
    """a % b."""
    return a % b


def pow(a, b, /):
    """a ** b."""
    return a ** b


def lshift(a, b, /):
    """a << b."""
    return a << b


def rshift(a, b, /):
    """a >> b."""
    return a >> b


def and_(a, b, /):
    """a & b."""
    return a & b


def or_(a, b, /):
    """a | b."""
    return a | b


def xor(a, b, /):
    """a ^ b."""
    return a ^ b


def iadd(a, b, /):
    """a += b, which gives a."""
    a += b
    return a


def isub(a, b, /):
    """a -= b, which gives a."""
    a -= b
    return a


def imul(a, b, /):
    """a *= b, which gives a."""
    a *= b
    return a


def itruediv(a, b, /):
    """a /= b, which gives a."""
    a /= b
    return a


def ifloordiv(a, b, /):
    """a //= b, which gives a."""
    a //= b
    return a


def imod(a, b, /):
    """a %= b, which gives a."""
    a %= b
    return a


def ipow(a, b, /):
    """a **= b, which gives a."""
    a **= b
    return a


def ilshift(a, b, /):
    """a <<= b, which gives a."""
    a <<= b
    return a


def irshift(a, b, /):
    """a >>= b, which gives a."""
    a >>= b
    return a


def iand(a, b, /):
    """a &= b, which gives a."""
    a &= b
    return a


def ior(a, b, /):
    """a |= b, which gives a."""
    a |= b
    return a


def ixor(a, b, /):
    """a ^= b, which gives a."""
    a ^= b
    return a


def not_(a, /):
    """not a."""
    return not a


def truth(a, /):
    """bool(a)."""
    return bool(a)


def neg(a, /):
    """-a."""
    return -a


def pos(a, /):
    """+a."""
    return +a


def invert(a, /):
    """~a."""
    return ~a


def contains(a, b, /):
    """b in a."""
    return b in a


def getitem(a, b, /):
    """a[b]."""
    return a[b]


def setitem(a, b, c, /):
    """a[b] = c."""
    a[b] = c


def delitem(a, b, /):
    """del a[b]."""
    del a[b]


def countOf(a, b, /):
    """How many items of a equal b."""
    return list(a).count(b)


def indexOf(a, b, /):
    """The position of the first item of a that equals b."""
    for at, item in enumerate(a):
        if item is b or item == b:
            return at
    raise ValueError("sequence.index(x): x not in sequence")


def abs(a, /):
    """The absolute value."""
    if hasattr(type(a), "__abs__") and not isinstance(a, (int, float)):
        return a.__abs__()
    return -a if a < 0 else a + 0


def index(a, /):
    """An int, or what an object's __index__ gives."""
    if isinstance(a, int):
        return int(a)
    if not hasattr(type(a), "__index__"):
        raise TypeError(f"'{type(a).__name__}' object cannot be interpreted as an integer")
    return a.__index__()


def call(obj, /, *args, **kwargs):
    """obj(*args, **kwargs)."""
    return obj(*args, **kwargs)


concat = add
iconcat = iadd
inv = invert


def _shown(name, args, kwargs={}):
    parts = [*map(repr, args), *(f"{key}={value!r}" for key, value in kwargs.items())]
    return f"operator.{name}({', '.join(parts)})"


class itemgetter:
    """A function that gives an item of its argument, or a tuple of several."""

    def __init__(self, item, /, *items):
        self._item = item
        self._items = items and (item, *items)

    def __call__(self, obj, /):
        if self._items:
            return tuple([obj[item] for item in self._items])
        return obj[self._item]

    def __repr__(self):
        return _shown("itemgetter", self._items or [self._item])


def _follow(obj, path):
    for name in path:
        obj = getattr(obj, name)
    return obj


class attrgetter:
    """A function that gives an attribute of its argument, or a tuple of several. A name may have dots."""

    def __init__(self, attr, /, *attrs):
        if not all([isinstance(name, str) for name in (attr, *attrs)]):
            raise TypeError("attribute name must be a string")
        self._paths = [name.split(".") for name in (attr, *attrs)]

    def __call__(self, obj, /):
        if len(self._paths) == 1:
            return _follow(obj, self._paths[0])
        return tuple([_follow(obj, path) for path in self._paths])

    def __repr__(self):
        return _shown("attrgetter", [".".join(path) for path in self._paths])


class methodcaller:
    """A function that calls a method of its argument."""

    def __init__(self, name, /, *args, **kwargs):
        if not isinstance(name, str):
            raise TypeError("method name must be a string")
        self._name = name
        self._args = args
        self._kwargs = kwargs

    def __call__(self, obj, /):
        return getattr(obj, self._name)(*self._args, **self._kwargs)

    def __repr__(self):
        return _shown("methodcaller", (self._name, *self._args), self._kwargs)
