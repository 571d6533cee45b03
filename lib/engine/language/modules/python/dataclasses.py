"""Classes whose constructor, repr and comparisons are made from their annotations."""

import _fields
from _fields import read_flat as _read_flat
from _records import MISSING
from abc import update_abstractmethods as _update_abstractmethods


class FrozenInstanceError(AttributeError):
    """Raised on a change to an instance of a frozen dataclass."""


class KW_ONLY:
    """As an annotation, makes the fields after it keyword-only."""


class InitVar:
    """Marks an argument that goes to __post_init__ and is not stored."""

    def __class_getitem__(cls, item):
        return cls


class Field:
    """One field of a dataclass, as fields() gives it."""

    def __repr__(self):
        return f"Field(name={self.name!r},type={self.type!r})"


def field(
    *,
    default=MISSING,
    default_factory=MISSING,
    init=True,
    repr=True,
    hash=None,
    compare=True,
    metadata=None,
    kw_only=MISSING,
):
    """Sets the options of one field."""
    if default is not MISSING and default_factory is not MISSING:
        raise ValueError("cannot specify both default and default_factory")
    made = Field()
    made.name = made.type = None
    made.default, made.default_factory = default, default_factory
    made.init, made.repr, made.hash, made.compare = init, repr, hash, compare
    made.metadata, made.kw_only = dict(metadata or {}), kw_only
    return made


def _is_marked(annotation, marker):
    """Whether an annotation, evaluated or still text, is ClassVar[...] or the like."""
    name = annotation.__name__ if isinstance(annotation, type) else str(annotation)
    return name.partition("[")[0].rpartition(".")[2] == marker


def _declare_field(cls, name, annotation, kw_only):
    given = getattr(cls, name, MISSING)
    declared = given if isinstance(given, Field) else field(default=given)
    if isinstance(declared.default, (list, dict, set, bytearray)):
        kind = type(declared.default)
        raise ValueError(
            f"mutable default {kind} for field {name} is not allowed: use default_factory"
        )
    declared.name, declared.type = name, annotation
    declared._stored = not _is_marked(annotation, "InitVar")
    if declared.kw_only is MISSING:
        declared.kw_only = kw_only
    if declared is given and declared.default is MISSING:
        delattr(cls, name)
    elif declared is given:
        setattr(cls, name, declared.default)
    return declared


def _collect_fields(cls, kw_only):
    declared = {}
    for base in reversed(cls.__mro__[1:-1]):
        declared.update(getattr(base, "__dataclass_fields__", {}))
    annotations = vars(cls).get("__annotations__", {})
    for name, value in vars(cls).items():
        if isinstance(value, Field) and name not in annotations:
            raise TypeError(f"{name!r} is a field but has no type annotation")
    for name, annotation in annotations.items():
        if _is_marked(annotation, "KW_ONLY"):
            kw_only = True
        elif not _is_marked(annotation, "ClassVar"):
            declared[name] = _declare_field(cls, name, annotation, kw_only)
    return declared


def _is_required(item):
    return item.default is MISSING and item.default_factory is MISSING


def _make_init(cls, declared, positional, frozen):
    for earlier, later in zip(positional, positional[1:]):
        if _is_required(later) and not _is_required(earlier):
            raise TypeError(f"non-default argument {later.name!r} follows default argument")
    accepted = positional + [item for item in declared if item.init and item.kw_only]
    names = [item.name for item in accepted]
    defaults = {item.name: item.default for item in accepted if not _is_required(item)}
    # The arguments come in the order of `accepted`, and are stored in that of `declared`.
    places = {name: at for at, name in enumerate(names)}
    sources = [(places.get(item.name), item.default) for item in declared]
    is_reordered = accepted != declared
    factories = [
        (at, item.default_factory)
        for at, item in enumerate(declared)
        if item.default_factory is not MISSING
    ]
    passed_on = [at for at, item in enumerate(declared) if not item._stored]
    store = _fields.setter([item.name for item in declared], bool(frozen))
    has_post_init = hasattr(cls, "__post_init__")
    if "__init__" not in vars(cls):
        stored = [item for item in declared if item._stored and (item.init or not _is_required(item))]
        _fields.reserve(cls, [item.name for item in stored])

    def __init__(self, values):
        if is_reordered:
            values = [default if at is None else values[at] for at, default in sources]
        if factories:
            for at, factory in factories:
                if values[at] is MISSING:
                    values[at] = factory()
        extra = ()
        if passed_on:
            extra = [values[at] for at in passed_on]
            for at in passed_on:
                values[at] = MISSING
        store(self, values, MISSING)
        if has_post_init:
            self.__post_init__(*extra)

    owner = f"{cls.__qualname__}.__init__"
    method = _fields.with_signature(__init__, owner, names, len(positional), defaults)
    only_stores = not (is_reordered or factories or passed_on or has_post_init)
    return _fields.storing(method, bool(frozen)) if only_stores else method


def _make_repr(names):
    in_progress = set()

    def __repr__(self):
        if id(self) in in_progress:
            return "..."
        in_progress.add(id(self))
        try:
            pairs = ", ".join([f"{name}={getattr(self, name)!r}" for name in names])
        finally:
            in_progress.discard(id(self))
        return f"{type(self).__qualname__}({pairs})"

    return __repr__


def _values(instance, names):
    return tuple([getattr(instance, name) for name in names])


def _make_comparison(names, holds):
    def compare(self, other):
        if type(other) is not type(self):
            return NotImplemented
        return holds(_values(self, names), _values(other, names))

    return compare


_ORDERINGS = {
    "__lt__": lambda left, right: left < right,
    "__le__": lambda left, right: left <= right,
    "__gt__": lambda left, right: left > right,
    "__ge__": lambda left, right: left >= right,
}


def _freeze(cls):
    def __setattr__(self, name, value):
        raise FrozenInstanceError(f"cannot assign to field {name!r}")

    def __delattr__(self, name):
        raise FrozenInstanceError(f"cannot delete field {name!r}")

    cls.__setattr__, cls.__delattr__ = __setattr__, __delattr__


def dataclass(
    cls=None,
    /,
    *,
    init=True,
    repr=True,
    eq=True,
    order=False,
    unsafe_hash=False,
    frozen=False,
    match_args=True,
    kw_only=False,
    slots=False,
):
    """A class decorator that adds __init__, __repr__ and __eq__ for the annotated fields."""
    if order and not eq:
        raise ValueError("eq must be true if order is true")

    def decorate(cls):
        cls.__dataclass_fields__ = _collect_fields(cls, kw_only)
        declared, stored = list(cls.__dataclass_fields__.values()), fields(cls)
        cls.__dataclass_reader__ = _fields.flat_reader([item.name for item in stored])
        positional = [item for item in declared if item.init and not item.kw_only]
        compared = [item.name for item in stored if item.compare]
        hashed = [item.name for item in stored if item.hash or item.hash is None and item.compare]
        added = {}
        if init:
            added["__init__"] = _make_init(cls, declared, positional, frozen)
        if repr:
            added["__repr__"] = _make_repr([item.name for item in stored if item.repr])
        if eq:
            added["__eq__"] = _make_comparison(compared, lambda left, right: left == right)
        if order:
            added |= {name: _make_comparison(compared, holds) for name, holds in _ORDERINGS.items()}
        if match_args:
            added["__match_args__"] = tuple(item.name for item in positional)
        if slots:
            added["__slots__"] = tuple(item.name for item in stored)
        own = dict(vars(cls))
        for name, member in added.items():
            if name not in own:
                setattr(cls, name, member)
        if own.get("__hash__") is None and (eq or unsafe_hash):
            hashable = frozen or unsafe_hash
            cls.__hash__ = (lambda self: hash(_values(self, hashed))) if hashable else None
        if frozen:
            _freeze(cls)
        if getattr(cls, "__abstractmethods__", None):
            _update_abstractmethods(cls)
        return cls

    return decorate if cls is None else decorate(cls)


def make_dataclass(cls_name, fields, *, bases=(), namespace=None, **options):
    """Makes a dataclass from a list of names, (name, type) or (name, type, field)."""
    members = {"__module__": "types", **(namespace or {}), "__annotations__": {}}
    for entry in fields:
        name, annotation, *default = (entry, "typing.Any") if isinstance(entry, str) else entry
        members["__annotations__"][name] = annotation
        if default:
            members[name] = default[0]
    return dataclass(type(cls_name, bases, members), **options)


def is_dataclass(obj):
    """Whether a value is a dataclass or an instance of one."""
    return hasattr(obj if isinstance(obj, type) else type(obj), "__dataclass_fields__")


def fields(class_or_instance):
    """The fields of a dataclass, in order."""
    if not is_dataclass(class_or_instance):
        raise TypeError("must be called with a dataclass type or instance")
    return tuple(item for item in class_or_instance.__dataclass_fields__.values() if item._stored)


def _require_instance(obj, caller):
    if not hasattr(type(obj), "__dataclass_fields__"):
        raise TypeError(f"{caller}() should be called on dataclass instances")


_ATOMS = {str, int, float, bool, bytes, type(None)}


def _to_dict(instance):
    made = _read_flat(instance)
    if made is not None:
        return made
    made = {}
    for name, item in instance.__dataclass_fields__.items():
        if item._stored:
            value = getattr(instance, name)
            made[name] = value if type(value) in _ATOMS else _unpack(value, dict)
    return made


def _unpack(value, build):
    """Copies nested containers, turning each dataclass into `build` of its (name, value) pairs."""
    if type(value) in _ATOMS:
        return value
    if hasattr(type(value), "__dataclass_fields__"):
        if build is dict:
            return _to_dict(value)
        return build([(f.name, _unpack(getattr(value, f.name), build)) for f in fields(value)])
    if isinstance(value, bytearray):
        return value.copy()
    if isinstance(value, dict):
        return {key: _unpack(item, build) for key, item in value.items()}
    if isinstance(value, (list, tuple, set)):
        return getattr(value, "_make", type(value))([_unpack(item, build) for item in value])
    return value


def asdict(obj, *, dict_factory=dict):
    """An instance as a dict, with nested dataclasses converted too."""
    made = _read_flat(obj) if dict_factory is dict else None
    if made is not None:
        return made
    _require_instance(obj, "asdict")
    return _to_dict(obj) if dict_factory is dict else _unpack(obj, dict_factory)


def astuple(obj, *, tuple_factory=tuple):
    """An instance as a tuple, with nested dataclasses converted too."""
    _require_instance(obj, "astuple")
    return _unpack(obj, lambda pairs: tuple_factory([value for _, value in pairs]))


def replace(obj, /, **changes):
    """A new instance with some fields changed."""
    _require_instance(obj, "replace")
    kept = {item.name: getattr(obj, item.name) for item in fields(obj) if item.init}
    return type(obj)(**(kept | changes))
