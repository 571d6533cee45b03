"""Describes, uses and defaces everything that can be reached from some modules."""

import datetime

SAMPLES = [(), (2,), ("leak",), ("leak", "leak"), ([1, 2],), (2, 3), (len,), (b"leak",), (2026, 3, 1)]
PLAIN = (str, bytes, int, float, bool, type(None))


def attempt(function, *args):
    try:
        return function(*args)
    except BaseException:
        return None


def parts(value):
    if isinstance(value, dict):
        yield from [(f"[{key!r}]" if type(key) in PLAIN else "[]", value[key]) for key in list(value)]
    elif isinstance(value, (list, tuple, set, frozenset)):
        yield from [(f"[{at}]", item) for at, item in enumerate(value)]
    if type(value) is type(datetime):
        yield from [(f".{name}", getattr(value, name)) for name in dir(value)]
    yield from [(f".{name}", item) for name, item in list((attempt(vars, value) or {}).items())]
    if type(value) is type(attempt):
        yield ".__defaults__", value.__defaults__
    elif type(value) is type([].append):
        yield ".__self__", attempt(getattr, value, "__self__")
    elif isinstance(value, type):
        yield ".__bases__", value.__bases__
        yield ".__subclasses__()", tuple(type.__subclasses__(value))
    yield ".__class__", type(value)


def reach(modules):
    """Each object once, with a path to it and what it holds."""
    found, seen = [(module.__name__, module) for module in modules], set()
    for path, value in found:
        if type(value) in PLAIN:
            yield path, value
        elif id(value) not in seen:
            seen.add(id(value))
            found += [(path + step, part) for step, part in parts(value)]
            yield path, value


def portrait(modules):
    return [
        f"{path} {repr(value) if type(value) in PLAIN else type(value).__name__}"
        for path, value in reach(modules)
    ]


def use(value):
    for args in SAMPLES if callable(value) else []:
        made = attempt(value, *args)
        if isinstance(value, type) and type(made) is value:
            attempt(setattr, made, "leak", 1)
    if isinstance(value, type):
        attempt(type, "Leak", (value,), {})


def deface(value, assign=setattr, put=object.__setattr__):
    if type(value) is type(datetime) or isinstance(value, type):
        for name in ["leak", *(attempt(dir, value) or [])]:
            if not name.startswith("__"):
                attempt(assign, value, name, "leak")
        return
    attempt(put, value, "leak", "leak")
    for name in list(attempt(vars, value) or []):
        attempt(put, value, name, "leak")
    attempt(put, value, "__dict__", {"leak": "leak"})
    for kind, change, args in [
        (list, list.pop, ()),
        (list, list.append, ("leak",)),
        (dict, dict.popitem, ()),
        (dict, dict.setdefault, ("leak",)),
        (set, set.pop, ()),
        (set, set.add, ("leak",)),
    ]:
        if attempt(isinstance, value, kind):
            attempt(change, value, *args)


def meddle(modules):
    values = [value for _, value in reach(modules) if type(value) not in PLAIN]
    for value in values:
        use(value)
    for value in values:
        deface(value)
    return len(values)
