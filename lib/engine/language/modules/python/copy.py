"""Shallow and deep copies."""

import _objects


class Error(Exception):
    """Raised for what cannot be copied."""


error = Error


def _is_constant(value):
    """Whether a copy would be the same as the value itself."""
    return _objects.is_constant(value) or type(value).__module__ in ("datetime", "uuid")


def _rebuilt(value, convert, memo):
    """A new object of the same class, whose items and attributes have been through `convert`."""
    kind = type(value)
    if isinstance(value, (tuple, frozenset)):
        items = [convert(item) for item in value]
        # A tuple that holds itself, through a list, has been copied on the way.
        if id(value) in memo:
            return memo[id(value)]
        is_plain = kind in (tuple, frozenset)
        if is_plain and all([new is old for new, old in zip(items, value)]):
            return value
        made = (tuple if isinstance(value, tuple) else frozenset).__new__(kind, items)
    else:
        made = _objects.blank(value)
    memo[id(value)] = made
    if isinstance(value, dict):
        for key, item in dict.items(value):
            dict.__setitem__(made, convert(key), convert(item))
    elif isinstance(value, list):
        list.extend(made, [convert(item) for item in list.__iter__(value)])
    elif isinstance(value, set):
        set.update(made, [convert(item) for item in value])
    elif isinstance(value, BaseException):
        made.args = convert(value.args)

    state = value.__getstate__() if hasattr(kind, "__getstate__") else _objects.attributes(value)
    if state and hasattr(kind, "__setstate__"):
        made.__setstate__(convert(state))
    elif state:
        for name, item in state.items():
            object.__setattr__(made, name, convert(item))
    return made


def copy(x):
    """A new object with the same items and attributes."""
    if not isinstance(x, type) and hasattr(type(x), "__copy__"):
        return x.__copy__()
    return x if _is_constant(x) else _rebuilt(x, lambda item: item, {})


def deepcopy(x, memo=None):
    """A new object with copies of the items and attributes, all the way down."""
    if _is_constant(x):
        return x
    if memo is None:
        memo = {}
    if id(x) in memo:
        return memo[id(x)]
    if hasattr(type(x), "__deepcopy__"):
        made = memo[id(x)] = x.__deepcopy__(memo)
        return made
    if type(x).__name__ == "method":
        return getattr(deepcopy(x.__self__, memo), x.__name__)
    return _rebuilt(x, lambda item: deepcopy(item, memo), memo)
