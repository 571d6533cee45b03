"""collections.abc. It has a name of its own, so that collections can import it."""

from _forms import Form as _Form
from abc import ABCMeta as _ABCMeta
from abc import abstractmethod as _abstractmethod

_MISSING = object()


def _defines(kind, name):
    """A class that sets a method to None, as `__hash__ = None` does, says that it has none."""
    return getattr(kind, name, None) is not None


class _Kind(_ABCMeta):
    """A kind with `_methods` of its own takes in every class that has them all."""

    def __new__(mcls, name, bases, namespace, /, **kwargs):
        if namespace.get("__module__") == "_containers":
            namespace["__module__"] = "collections.abc"
        return super().__new__(mcls, name, bases, namespace, **kwargs)

    def __instancecheck__(cls, value):
        if cls is Callable:
            return callable(value)
        return issubclass(type(value), cls)

    def __subclasscheck__(cls, kind):
        if cls is Hashable and issubclass(kind, (KeysView, ItemsView)):
            return False
        methods = vars(cls).get("_methods")
        if methods and isinstance(kind, type) and all([_defines(kind, name) for name in methods]):
            return True
        return super().__subclasscheck__(kind)

    def __getitem__(cls, key):
        return _Form(f"{cls.__module__}.{cls.__name__}", cls)[key]


def _required(name):
    def method(self, *args):
        raise NotImplementedError

    method.__name__ = name
    return _abstractmethod(method)


class Callable(metaclass=_Kind):
    """What can be called."""

    _methods = ("__call__",)
    __call__ = _required("__call__")


class Hashable(metaclass=_Kind):
    """What can be a key."""

    _methods = ("__hash__",)
    __hash__ = _required("__hash__")


class Sized(metaclass=_Kind):
    """What has a length."""

    _methods = ("__len__",)
    __len__ = _required("__len__")


class Container(metaclass=_Kind):
    """What `in` works on."""

    _methods = ("__contains__",)
    __contains__ = _required("__contains__")


class Iterable(metaclass=_Kind):
    """What a loop can go through."""

    _methods = ("__iter__",)
    __iter__ = _required("__iter__")


class Reversible(Iterable):
    """What reversed works on."""

    _methods = ("__iter__", "__reversed__")
    __reversed__ = _required("__reversed__")


class Iterator(Iterable):
    """What next works on. A subclass defines __next__."""

    _methods = ("__iter__", "__next__")
    __next__ = _required("__next__")

    def __iter__(self):
        return self


class Generator(Iterator):
    """What a function with yield gives."""

    _methods = ("__next__", "send", "throw", "close")


class Collection(Sized, Iterable, Container):
    """What has a length, can be looped over, and works with `in`."""

    _methods = ("__len__", "__iter__", "__contains__")


class Sequence(Reversible, Collection):
    """Items by position. A subclass defines __getitem__ and __len__."""

    __getitem__ = _required("__getitem__")

    def __iter__(self):
        at = 0
        while True:
            try:
                item = self[at]
            except IndexError:
                return
            yield item
            at += 1

    def __reversed__(self):
        return (self[at] for at in range(len(self) - 1, -1, -1))

    def __contains__(self, value):
        return any(item is value or item == value for item in self)

    def index(self, value, start=0, stop=None):
        """The position of the first item that equals the value."""
        return list(self).index(value, start, len(self) if stop is None else stop)

    def count(self, value):
        """How many items equal the value."""
        return list(self).count(value)


class MutableSequence(Sequence):
    """A Sequence whose subclass also defines __setitem__, __delitem__ and insert."""

    __setitem__ = _required("__setitem__")
    __delitem__ = _required("__delitem__")

    @_abstractmethod
    def insert(self, index, value):
        """Puts a value before a position."""
        raise IndexError

    def append(self, value):
        """Adds a value at the end."""
        self.insert(len(self), value)

    def extend(self, values):
        """Adds each value at the end."""
        for value in list(values):
            self.append(value)

    def pop(self, index=-1):
        """Removes an item and gives it."""
        value = self[index]
        del self[index]
        return value

    def remove(self, value):
        """Removes the first item that equals the value."""
        del self[self.index(value)]

    def clear(self):
        """Removes every item."""
        while len(self):
            self.pop()

    def reverse(self):
        """Reverses the items, in place."""
        for at, value in enumerate(list(reversed(self))):
            self[at] = value

    def __iadd__(self, values):
        self.extend(values)
        return self


def _of_sets(operation, kind=None):
    def method(self, other):
        return operation(self, other) if isinstance(other, kind or Set) else NotImplemented

    return method


def _without(items, unwanted):
    return [item for item in items if item not in unwanted]


class Set(Collection):
    """Distinct items. A subclass defines __contains__, __iter__ and __len__."""

    @classmethod
    def _from_iterable(cls, items):
        return cls(items)

    def isdisjoint(self, other):
        """Whether the two have no item in common."""
        return not any(item in self for item in other)

    __le__ = _of_sets(lambda a, b: not _without(a, b))
    __ge__ = _of_sets(lambda a, b: not _without(b, a))
    __lt__ = _of_sets(lambda a, b: len(a) < len(b) and not _without(a, b))
    __gt__ = _of_sets(lambda a, b: len(a) > len(b) and not _without(b, a))
    __eq__ = _of_sets(lambda a, b: len(a) == len(b) and not _without(a, b))
    __and__ = __rand__ = _of_sets(lambda a, b: a._from_iterable([x for x in b if x in a]), Iterable)
    __or__ = __ror__ = _of_sets(lambda a, b: a._from_iterable([*a, *b]), Iterable)
    __sub__ = _of_sets(lambda a, b: a._from_iterable(_without(a, a._from_iterable(b))), Iterable)
    __rsub__ = _of_sets(lambda a, b: a._from_iterable(_without(b, a)), Iterable)
    __xor__ = __rxor__ = _of_sets(lambda a, b: (a | b) - (a & b), Iterable)


class MutableSet(Set):
    """A Set whose subclass also defines add and discard."""

    @_abstractmethod
    def add(self, value):
        """Adds a value."""
        raise NotImplementedError

    @_abstractmethod
    def discard(self, value):
        """Removes a value, if it is there."""
        raise NotImplementedError

    def remove(self, value):
        """Removes a value, which must be there."""
        if value not in self:
            raise KeyError(value)
        self.discard(value)

    def pop(self):
        """Removes an item and gives it."""
        for value in self:
            self.discard(value)
            return value
        raise KeyError

    def clear(self):
        """Removes every item."""
        self -= self

    def _change(self, added=(), removed=()):
        for value in list(removed):
            self.discard(value)
        for value in added:
            self.add(value)
        return self

    def __ior__(self, other):
        return self._change(added=other)

    def __isub__(self, other):
        return self._change(removed=other)

    def __iand__(self, other):
        return self._change(removed=self - other)

    def __ixor__(self, other):
        return self._change(added=_without(other, self), removed=self & other)


class MappingView(Sized):
    """A live view of a mapping."""

    def __init__(self, mapping):
        self._mapping = mapping

    def __len__(self):
        return len(self._mapping)

    def __repr__(self):
        return f"{type(self).__name__}({self._mapping!r})"

    @classmethod
    def _from_iterable(cls, items):
        return set(items)


class KeysView(MappingView, Set):
    """A mapping's keys."""

    def __contains__(self, key):
        return key in self._mapping

    def __iter__(self):
        return iter(self._mapping)


class ItemsView(MappingView, Set):
    """A mapping's keys with their values."""

    def __contains__(self, item):
        return item[0] in self._mapping and self._mapping[item[0]] == item[1]

    def __iter__(self):
        return ((key, self._mapping[key]) for key in self._mapping)


class ValuesView(MappingView, Collection):
    """A mapping's values."""

    def __contains__(self, value):
        return value in list(self)

    def __iter__(self):
        return (self._mapping[key] for key in self._mapping)


class Mapping(Collection):
    """Values by key. A subclass defines __getitem__, __iter__ and __len__."""

    __getitem__ = _required("__getitem__")

    def get(self, key, default=None):
        """The key's value, or else the default."""
        try:
            return self[key]
        except KeyError:
            return default

    def __contains__(self, key):
        return Mapping.get(self, key, _MISSING) is not _MISSING

    def keys(self):
        """A view of the keys."""
        return KeysView(self)

    def items(self):
        """A view of the keys with their values."""
        return ItemsView(self)

    def values(self):
        """A view of the values."""
        return ValuesView(self)

    def __eq__(self, other):
        return dict(self.items()) == dict(other.items()) if isinstance(other, Mapping) else NotImplemented


class MutableMapping(Mapping):
    """A Mapping whose subclass also defines __setitem__ and __delitem__."""

    __setitem__ = _required("__setitem__")
    __delitem__ = _required("__delitem__")

    def pop(self, key, default=_MISSING):
        """Removes a key and gives its value, or else the default."""
        value = Mapping.get(self, key, _MISSING)
        if value is not _MISSING:
            del self[key]
            return value
        if default is _MISSING:
            raise KeyError(key)
        return default

    def popitem(self):
        """Removes the first key, and gives it with its value."""
        for key in self:
            return key, self.pop(key)
        raise KeyError

    def clear(self):
        """Removes every key."""
        for key in list(self):
            del self[key]

    def update(self, other=(), /, **kwds):
        """Sets each key of a mapping, of pairs, or of the keywords."""
        pairs = [(key, other[key]) for key in other.keys()] if hasattr(other, "keys") else other
        for key, value in [*pairs, *kwds.items()]:
            self[key] = value

    def setdefault(self, key, default=None):
        """The key's value, which is set to the default if it has none."""
        value = Mapping.get(self, key, _MISSING)
        if value is _MISSING:
            value = self[key] = default
        return value


for _kind, _members in {
    Sequence: (tuple, str, bytes, range),
    MutableSequence: (list, bytearray),
    Set: (frozenset,),
    MutableSet: (set,),
    MutableMapping: (dict,),
    Reversible: (dict,),
    KeysView: (type({}.keys()),),
    ItemsView: (type({}.items()),),
    ValuesView: (type({}.values()),),
}.items():
    for _member in _members:
        _kind.register(_member)
