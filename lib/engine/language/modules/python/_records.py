"""What namedtuple, NamedTuple and dataclass share: classes made from a list of fields."""

import _fields

MISSING = object()


def _field_property(position):
    def refuse(self, value):
        raise AttributeError("can't set attribute")

    return property(lambda self: self[position], refuse)


def make_named_tuple(cls, fields, defaults):
    """Gives a subclass of tuple its named fields."""

    def __new__(cls, values):
        return tuple.__new__(cls, values)

    owner = f"{cls.__name__}.__new__"
    construct = _fields.with_signature(__new__, owner, list(fields), len(fields), defaults)

    def make(cls, iterable):
        items = tuple(iterable)
        if len(items) != len(fields):
            raise TypeError(f"Expected {len(fields)} arguments, got {len(items)}")
        return tuple.__new__(cls, items)

    def replace(self, /, **changes):
        items = [changes.pop(name, value) for name, value in zip(fields, self)]
        if changes:
            raise ValueError(f"Got unexpected field names: {list(changes)!r}")
        return self._make(items)

    def describe(self):
        pairs = ", ".join([f"{name}={value!r}" for name, value in zip(fields, self)])
        return f"{type(self).__name__}({pairs})"

    cls._fields = cls.__match_args__ = fields
    cls._field_defaults = defaults
    cls.__new__ = staticmethod(construct)
    cls._make = classmethod(make)
    cls._replace = replace
    cls._asdict = lambda self: dict(zip(fields, self))
    if "__repr__" not in vars(cls):
        cls.__repr__ = describe
    for position, name in enumerate(fields):
        setattr(cls, name, _field_property(position))
    return cls
