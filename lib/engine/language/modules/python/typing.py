"""Names for annotations. Nothing is checked when a script runs."""

import collections.abc as _abc
from _forms import Form as _Form
from _forms import Union
from _forms import describe as _describe
from abc import ABCMeta as _ABCMeta

TYPE_CHECKING = False


class _CollectionForm(_Form):
    """Makes its collection when called, since importing it often hides the one from collections."""

    def __call__(self, /, *args, **kwargs):
        import collections

        name = self._name.removeprefix("typing.")
        return getattr(collections, name if hasattr(collections, name) else name.lower())(*args, **kwargs)


Annotated = _Form("typing.Annotated")
Any = _Form("typing.Any")
BinaryIO = _Form("typing.BinaryIO")
ClassVar = _Form("typing.ClassVar")
Concatenate = _Form("typing.Concatenate")
ContextManager = _Form("typing.ContextManager")
Counter = _CollectionForm("typing.Counter")
DefaultDict = _CollectionForm("typing.DefaultDict")
Deque = _CollectionForm("typing.Deque")
Final = _Form("typing.Final")
IO = _Form("typing.IO")
Literal = _Form("typing.Literal")
LiteralString = _Form("typing.LiteralString")
Match = _Form("typing.Match")
Never = _Form("typing.Never")
NoReturn = _Form("typing.NoReturn")
NotRequired = _Form("typing.NotRequired")
Optional = _Form("typing.Optional")
OrderedDict = _CollectionForm("typing.OrderedDict")
Pattern = _Form("typing.Pattern")
Required = _Form("typing.Required")
Self = _Form("typing.Self")
SupportsFloat = _Form("typing.SupportsFloat")
SupportsIndex = _Form("typing.SupportsIndex")
SupportsInt = _Form("typing.SupportsInt")
TextIO = _Form("typing.TextIO")
TypeAlias = _Form("typing.TypeAlias")
TypeGuard = _Form("typing.TypeGuard")
Unpack = _Form("typing.Unpack")

Dict = _Form("typing.Dict", dict)
FrozenSet = _Form("typing.FrozenSet", frozenset)
List = _Form("typing.List", list)
Set = _Form("typing.Set", set)
Tuple = _Form("typing.Tuple", tuple)
Type = _Form("typing.Type", type)
Text = str

AbstractSet = _Form("typing.AbstractSet", _abc.Set)
Callable = _Form("typing.Callable", _abc.Callable)
Collection = _Form("typing.Collection", _abc.Collection)
Container = _Form("typing.Container", _abc.Container)
Generator = _Form("typing.Generator", _abc.Generator)
Hashable = _Form("typing.Hashable", _abc.Hashable)
Iterable = _Form("typing.Iterable", _abc.Iterable)
Iterator = _Form("typing.Iterator", _abc.Iterator)
ItemsView = _Form("typing.ItemsView", _abc.ItemsView)
KeysView = _Form("typing.KeysView", _abc.KeysView)
Mapping = _Form("typing.Mapping", _abc.Mapping)
MutableMapping = _Form("typing.MutableMapping", _abc.MutableMapping)
MutableSequence = _Form("typing.MutableSequence", _abc.MutableSequence)
MutableSet = _Form("typing.MutableSet", _abc.MutableSet)
Reversible = _Form("typing.Reversible", _abc.Reversible)
Sequence = _Form("typing.Sequence", _abc.Sequence)
Sized = _Form("typing.Sized", _abc.Sized)
ValuesView = _Form("typing.ValuesView", _abc.ValuesView)


class TypeVar(_Form):
    """A type variable, for generic functions and classes."""

    def __init__(self, name, *constraints, bound=None, covariant=False, contravariant=False):
        super().__init__(("+" if covariant else "-" if contravariant else "~") + name)
        self.__name__ = name
        self.__constraints__ = constraints
        self.__bound__ = bound


class ParamSpec(TypeVar):
    """A variable for the parameters of a function."""

    args = kwargs = Any


AnyStr = TypeVar("AnyStr", bytes, str)


class Generic:
    """A base class that lets a class be subscripted, as in Stack[int]."""

    __slots__ = ()

    def __class_getitem__(cls, parameters):
        return cls


class _ProtocolMeta(_ABCMeta):
    def __instancecheck__(cls, value):
        wanted = vars(cls).get("_checked_names")
        if wanted is None:
            return super().__instancecheck__(value)
        return all(hasattr(value, name) for name in wanted)


class Protocol(Generic, metaclass=_ProtocolMeta):
    """A base class for describing the methods that a value must have."""

    __slots__ = ()


def runtime_checkable(cls):
    """A class decorator that makes isinstance look for a protocol's methods."""
    methods = [name for name, member in vars(cls).items() if callable(member)]
    wanted = methods + list(vars(cls).get("__annotations__", {}))
    cls._checked_names = tuple(wanted)
    return cls


class NamedTuple(tuple):
    """A base class for a tuple whose annotated fields have names."""

    def __new__(cls, typename, fields):
        return type(typename, (cls,), {"__module__": "__main__", "__annotations__": dict(fields)})

    def __init_subclass__(cls):
        from _records import make_named_tuple

        if not hasattr(cls, "_fields"):
            own = vars(cls)
            fields = tuple(own.get("__annotations__", ()))
            make_named_tuple(cls, fields, {name: own[name] for name in fields if name in own})


class TypedDict:
    """A base class that describes a dict's keys. Calling the class makes a plain dict."""

    def __new__(cls, /, *args, **kwargs):
        if cls is not TypedDict:
            return dict(*args, **kwargs)
        typename, fields = args
        return type(typename, (cls,), {"__module__": "__main__", "__annotations__": dict(fields)})

    def __init_subclass__(cls, total=True):
        own = vars(cls).get("__annotations__", {})
        marked = NotRequired if total else Required
        required = {key for key, kind in own.items() if (get_origin(kind) is marked) != total}
        cls.__annotations__ = get_type_hints(cls, include_extras=True)
        cls.__total__ = total
        inherited = [getattr(base, "__required_keys__", ()) for base in cls.__bases__]
        cls.__required_keys__ = frozenset(required).union(*inherited)
        cls.__optional_keys__ = frozenset(cls.__annotations__) - cls.__required_keys__


class NewType(_Form):
    """A distinct name for an existing type. Calling it returns its argument."""

    def __init__(self, name, tp):
        super().__init__("__main__." + name)
        self.__name__ = name
        self.__supertype__ = tp

    def __call__(self, value):
        return value


def cast(typ, val):
    """Returns the value unchanged."""
    return val


def overload(func):
    """Marks a signature that a later definition replaces."""
    return func


def final(f):
    """Marks a method or class as not to be overridden."""
    return f


def assert_never(arg, /):
    """Fails: marks code that should not be reached."""
    raise AssertionError(f"Expected code to be unreachable, but got: {_describe(arg)}")


def is_typeddict(tp):
    """Whether a class derives from TypedDict."""
    return isinstance(tp, type) and tp is not TypedDict and TypedDict in tp.__mro__


def no_type_check(arg):
    """Marks a function or class whose annotations are not types."""
    return arg


def get_origin(tp):
    """The unsubscripted form of a type, such as list for List[int], or None."""
    origin = getattr(tp, "__origin__", None)
    return None if origin is tp else origin


def get_args(tp):
    """The arguments of a subscripted type."""
    return tp._arguments if isinstance(tp, _Form) else getattr(tp, "__args__", ())


def get_type_hints(obj, *, include_extras=False):
    """The annotations of a function, or of a class and its bases."""
    if isinstance(obj, type):
        tables = [vars(base).get("__annotations__", {}) for base in reversed(obj.__mro__[:-1])]
    else:
        tables = [getattr(obj, "__annotations__", {})]
    hints = {}
    for table in tables:
        for name, hint in table.items():
            if not include_extras and get_origin(hint) in (Annotated, Required, NotRequired):
                hint = get_args(hint)[0]
            hints[name] = type(None) if hint is None else hint
    return hints
