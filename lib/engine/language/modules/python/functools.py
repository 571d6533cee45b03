"""Functions that make or change other functions."""

_MISSING = object()

WRAPPER_ASSIGNMENTS = ("__module__", "__name__", "__qualname__", "__doc__", "__annotations__")


def reduce(function, iterable, initial=_MISSING, /):
    """Folds an iterable into one value, from the left."""
    items = iter(iterable)
    result = next(items, _MISSING) if initial is _MISSING else initial
    if result is _MISSING:
        raise TypeError("reduce() of empty iterable with no initial value")
    for item in items:
        result = function(result, item)
    return result


def update_wrapper(wrapper, wrapped, assigned=WRAPPER_ASSIGNMENTS, updated=("__dict__",)):
    """Gives a wrapper the name, docstring and attributes of the function that it wraps."""
    for name in assigned:
        if hasattr(wrapped, name):
            setattr(wrapper, name, getattr(wrapped, name))
    if "__dict__" in updated and not isinstance(wrapped, type):
        for name, value in getattr(wrapped, "__dict__", {}).items():
            setattr(wrapper, name, value)
    wrapper.__wrapped__ = wrapped
    return wrapper


def wraps(wrapped, assigned=WRAPPER_ASSIGNMENTS, updated=("__dict__",)):
    """A decorator that applies update_wrapper."""
    return lambda wrapper: update_wrapper(wrapper, wrapped, assigned, updated)


class partial:
    """A function with some of its arguments filled in."""

    def __init__(self, func, /, *args, **keywords):
        if not callable(func):
            raise TypeError("the first argument must be callable")
        if type(func) is partial:
            func, args, keywords = func.func, func.args + args, func.keywords | keywords
        self.func = func
        self.args = args
        self.keywords = keywords

    def __call__(self, /, *args, **keywords):
        return self.func(*self.args, *args, **(self.keywords | keywords))

    def __repr__(self):
        named = [f"{name}={value!r}" for name, value in self.keywords.items()]
        return f"functools.partial({', '.join([repr(self.func), *map(repr, self.args), *named])})"


def partialmethod(func, /, *args, **keywords):
    """A method with some of its arguments filled in."""
    return lambda self, /, *more, **named: func(self, *args, *more, **(keywords | named))


def _cache_info(*figures):
    from collections import namedtuple

    return namedtuple("CacheInfo", "hits misses maxsize currsize")(*figures)


def _cached(function, maxsize, typed):
    results = {}
    hits = misses = 0

    def wrapper(*args, **kwargs):
        nonlocal hits, misses
        if len(args) == 1 and not kwargs and type(args[0]) in (int, str):
            key = args[0]
        else:
            key = (*args, _MISSING, *kwargs.items()) if kwargs else args
            if typed:
                key += tuple(type(value) for value in (*args, *kwargs.values()))
        result = results.get(key, _MISSING)
        if result is not _MISSING:
            hits += 1
            if maxsize is not None:
                results[key] = results.pop(key)
            return result
        misses += 1
        result = results[key] = function(*args, **kwargs)
        if maxsize is not None and len(results) > maxsize:
            del results[next(iter(results))]
        return result

    def cache_clear():
        nonlocal hits, misses
        results.clear()
        hits = misses = 0

    update_wrapper(wrapper, function)
    wrapper.cache_clear = cache_clear
    wrapper.cache_info = lambda: _cache_info(hits, misses, maxsize, len(results))
    wrapper.cache_parameters = lambda: {"maxsize": maxsize, "typed": typed}
    return wrapper


def lru_cache(maxsize=128, typed=False):
    """A decorator that remembers a function's most recent results."""
    if callable(maxsize):
        return _cached(maxsize, 128, typed)
    if maxsize is not None and not isinstance(maxsize, int):
        raise TypeError("Expected first argument to be an integer, a callable, or None")
    return lambda function: _cached(function, maxsize and max(maxsize, 0), typed)


def cache(user_function, /):
    """A decorator that remembers all of a function's results."""
    return _cached(user_function, None, False)


class cached_property:
    """A property that is computed once for each instance."""

    def __init__(self, func):
        self.func = func
        self.__doc__ = func.__doc__

    def __get__(self, instance, owner=None):
        if instance is None:
            return self
        value = self.func(instance)
        object.__setattr__(instance, self.func.__name__, value)
        return value


def cmp_to_key(mycmp):
    """Turns a function that compares two values into a sort key."""

    class KeyWrapper:
        def __init__(self, obj):
            self.obj = obj

        def __lt__(self, other):
            return mycmp(self.obj, other.obj) < 0

        def __le__(self, other):
            return mycmp(self.obj, other.obj) <= 0

        def __eq__(self, other):
            return mycmp(self.obj, other.obj) == 0

    return KeyWrapper


# For each comparison: whether it holds for a lesser value, and whether for an equal one.
_COMPARISONS = {
    "__lt__": (True, False),
    "__le__": (True, True),
    "__gt__": (False, False),
    "__ge__": (False, True),
}


def _derived_comparison(given, wanted):
    given_less, given_equal = _COMPARISONS[given]
    wanted_less, wanted_equal = _COMPARISONS[wanted]

    def compare(self, other):
        result = getattr(self, given)(other)
        if result is NotImplemented:
            return result
        if bool(result) == given_equal and self == other:
            return wanted_equal
        return bool(result) == (given_less == wanted_less)

    return compare


def total_ordering(cls):
    """A class decorator that derives the missing comparisons from == and one other."""
    own = [name for name in _COMPARISONS if any(name in vars(c) for c in cls.__mro__[:-1])]
    if not own:
        raise ValueError("must define at least one ordering operation: < > <= >=")
    for name in _COMPARISONS:
        if name not in own:
            setattr(cls, name, _derived_comparison(own[0], name))
    return cls


def singledispatch(func):
    """A decorator for a function whose body is chosen by the type of its first argument."""
    registry = {object: func}

    def dispatch(cls):
        # A function's annotations are mostly kept as text, so a class may be registered by name.
        keys = (key for base in cls.__mro__ for key in (base, base.__name__))
        return next(registry[key] for key in keys if key in registry)

    def register(cls, func=None):
        if func is None and isinstance(cls, type):
            return lambda body: register(cls, body)
        if func is None:
            cls, func = next(iter(cls.__annotations__.values())), cls
        if isinstance(cls, str):
            members = [name.strip().rpartition(".")[2] for name in cls.split("|")]
        else:
            members = getattr(cls, "__args__", [cls])
        for member in members:
            registry[type(None) if member in (None, "None") else member] = func
        return func

    @wraps(func)
    def wrapper(*args, **kwargs):
        if not args:
            raise TypeError(f"{func.__name__} requires at least 1 positional argument")
        return dispatch(type(args[0]))(*args, **kwargs)

    wrapper.register = register
    wrapper.dispatch = dispatch
    wrapper.registry = registry
    return wrapper
