"""What namedtuple, NamedTuple and dataclass share: classes made from a list of fields."""

MISSING = object()


def bind_arguments(owner, names, positional_count, required, args, kwargs):
    """Matches a constructor's arguments to its fields, failing as a written signature would."""
    if len(args) > positional_count:
        least = len([name for name in names[:positional_count] if name in required]) + 1
        most = positional_count + 1
        takes = most if least == most else f"from {least} to {most}"
        noun = "argument" if takes == 1 else "arguments"
        raise TypeError(f"{owner}() takes {takes} positional {noun} but {len(args) + 1} were given")
    values = dict(zip(names, args))
    for name, value in kwargs.items():
        if name in values:
            raise TypeError(f"{owner}() got multiple values for argument {name!r}")
        if name not in names:
            raise TypeError(f"{owner}() got an unexpected keyword argument {name!r}")
        values[name] = value
    if len(values) < len(names):
        missing = [name for name in required if name not in values]
        positional = [name for name in missing if name in names[:positional_count]]
        if positional:
            raise TypeError(_describe_missing(owner, "positional", positional))
        if missing:
            raise TypeError(_describe_missing(owner, "keyword-only", missing))
    return values


def _describe_missing(owner, kind, names):
    *others, last = map(repr, names)
    listed = f"{', '.join(others)}{',' if len(others) > 1 else ''} and {last}" if others else last
    noun = "arguments" if others else "argument"
    return f"{owner}() missing {len(names)} required {kind} {noun}: {listed}"


def _field_property(position):
    def refuse(self, value):
        raise AttributeError("can't set attribute")

    return property(lambda self: self[position], refuse)


def make_named_tuple(cls, fields, defaults):
    """Gives a subclass of tuple its named fields."""
    required = [name for name in fields if name not in defaults]
    owner = f"{cls.__name__}.__new__"

    def construct(cls, /, *args, **kwargs):
        if kwargs or len(args) != len(fields):
            values = defaults | bind_arguments(owner, fields, len(fields), required, args, kwargs)
            args = [values[name] for name in fields]
        return tuple.__new__(cls, args)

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
