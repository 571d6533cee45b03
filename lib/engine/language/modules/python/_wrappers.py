"""The classes of collections that keep a built-in value in `data`, to be easy to subclass."""

from _containers import MutableMapping, MutableSequence, Sequence


def _plain(value):
    return value.data if isinstance(value, (UserDict, UserList, UserString)) else value


class _Wrapper:
    def __len__(self):
        return len(self.data)

    def __contains__(self, item):
        return _plain(item) in self.data if isinstance(self, UserString) else item in self.data

    def __repr__(self):
        return repr(self.data)

    def __copy__(self):
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), data=self.data if isinstance(self, UserString) else self.data.copy())
        return twin


class _Ordered(_Wrapper):
    def __eq__(self, other):
        return self.data == _plain(other)

    def __lt__(self, other):
        return self.data < _plain(other)

    def __le__(self, other):
        return self.data <= _plain(other)

    def __gt__(self, other):
        return self.data > _plain(other)

    def __ge__(self, other):
        return self.data >= _plain(other)

    def __add__(self, other):
        return type(self)(self.data + type(self.data)(_plain(other)))

    def __radd__(self, other):
        return type(self)(type(self.data)(_plain(other)) + self.data)

    def __mul__(self, count):
        return type(self)(self.data * count)

    __rmul__ = __mul__


class UserDict(_Wrapper, MutableMapping):
    """A dict whose every change goes through __setitem__ and __delitem__."""

    __module__ = "collections"

    def __init__(self, dict=None, /, **kwargs):
        self.data = {}
        self.update(() if dict is None else dict, **kwargs)

    def __getitem__(self, key):
        if key not in self.data and hasattr(type(self), "__missing__"):
            return self.__missing__(key)
        return self.data[key]

    def __setitem__(self, key, item):
        self.data[key] = item

    def __delitem__(self, key):
        del self.data[key]

    def __iter__(self):
        return iter(self.data)

    def __or__(self, other):
        return type(self)(self.data | _plain(other))

    def __ror__(self, other):
        return type(self)(_plain(other) | self.data)

    def __ior__(self, other):
        self.data |= _plain(other)
        return self

    def copy(self):
        """A shallow copy."""
        return self.__copy__()

    @classmethod
    def fromkeys(cls, iterable, value=None):
        """One with each key set to the value."""
        return cls({key: value for key in iterable})


class UserList(_Ordered, MutableSequence):
    """A list that is easy to subclass."""

    __module__ = "collections"

    def __init__(self, initlist=None):
        self.data = [] if initlist is None else list(initlist)

    def __getitem__(self, at):
        return type(self)(self.data[at]) if isinstance(at, slice) else self.data[at]

    def __setitem__(self, at, item):
        self.data[at] = item

    def __delitem__(self, at):
        del self.data[at]

    def __iadd__(self, other):
        self.data += _plain(other)
        return self

    def copy(self):
        """A shallow copy."""
        return type(self)(self)


class UserString(_Ordered, Sequence):
    """A string that is easy to subclass."""

    __module__ = "collections"

    def __init__(self, seq):
        self.data = str(seq)

    def __getitem__(self, at):
        return type(self)(self.data[at])

    def __str__(self):
        return self.data

    def __int__(self):
        return int(self.data)

    def __float__(self):
        return float(self.data)

    def __hash__(self):
        return hash(self.data)

    def __mod__(self, args):
        return type(self)(self.data % args)


def _pass_on(cls, name, wraps_text):
    def method(self, /, *args, **kwargs):
        if cls is UserString or name == "extend":
            args = map(_plain, args)
        result = getattr(self.data, name)(*args, **kwargs)
        return type(self)(result) if wraps_text and isinstance(result, str) else result

    method.__name__ = name
    setattr(cls, name, method)


for _name in "append clear count extend index insert pop remove reverse sort".split():
    _pass_on(UserList, _name, False)
UserList.__abstractmethods__ = frozenset()

for _name in dir(str):
    if not _name.startswith("_") and _name != "maketrans":
        _pass_on(UserString, _name, _name not in ("format", "format_map", "join"))
