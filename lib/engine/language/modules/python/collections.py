"""Containers beyond dict, list and tuple."""

from _records import MISSING as _MISSING
from _records import make_named_tuple as _make_named_tuple
from _wrappers import MutableMapping as _MutableMapping
from _wrappers import MutableSequence as _MutableSequence
from _wrappers import UserDict, UserList, UserString

_KEYWORDS = (
    "False None True and as assert async await break class continue def del elif else except "
    "finally for from global if import in is lambda nonlocal not or pass raise return try while "
    "with yield"
)


def _name_problem(name, earlier):
    if not name.isidentifier():
        return "Type names and field names must be valid identifiers"
    if name in _KEYWORDS.split():
        return "Type names and field names cannot be a keyword"
    if name.startswith("_"):
        return "Field names cannot start with an underscore"
    if name in earlier:
        return "Encountered duplicate field name"


def namedtuple(typename, field_names, *, rename=False, defaults=None, module=None):
    """Makes a subclass of tuple whose items have names."""
    if isinstance(field_names, str):
        field_names = field_names.replace(",", " ").split()
    fields = []
    for name in map(str, field_names):
        problem = _name_problem(name, fields)
        if problem and not rename:
            raise ValueError(f"{problem}: {name!r}")
        fields.append(f"_{len(fields)}" if problem else name)
    defaults = tuple(defaults or ())
    if len(defaults) > len(fields):
        raise TypeError("Got more default values than field names")
    namespace = {"__module__": module or "__main__", "__doc__": f"{typename}({', '.join(fields)})"}
    by_name = dict(zip(fields[len(fields) - len(defaults) :], defaults))
    return _make_named_tuple(type(typename, (tuple,), namespace), tuple(fields), by_name)


class defaultdict(dict):
    """A dict that fills in a missing key by calling default_factory."""

    def __init__(self, default_factory=None, /, *args, **kwargs):
        if default_factory is not None and not callable(default_factory):
            raise TypeError("first argument must be callable or None")
        self.default_factory = default_factory
        if args or kwargs:
            dict.update(self, *args, **kwargs)

    def __missing__(self, key):
        if self.default_factory is None:
            raise KeyError(key)
        value = self[key] = self.default_factory()
        return value

    def copy(self):
        """A shallow copy with the same factory."""
        return type(self)(self.default_factory, self)

    def __or__(self, other):
        return type(self)(self.default_factory, dict(self) | other)

    def __repr__(self):
        return f"{type(self).__name__}({self.default_factory!r}, {dict.__repr__(self)})"


class OrderedDict(dict):
    """A dict whose order can be changed, and counts in comparisons."""

    def move_to_end(self, key, last=True):
        """Moves a key to the end, or to the start when last is false."""
        value = dict.pop(self, key)
        others = [] if last else list(dict.items(self))
        if others:
            dict.clear(self)
        dict.update(self, [(key, value), *others])

    def popitem(self, last=True):
        """Removes and returns the last pair, or the first when last is false."""
        if not self:
            raise KeyError("dictionary is empty")
        if last:
            return dict.popitem(self)
        key = next(iter(self))
        return key, dict.pop(self, key)

    def copy(self):
        """A shallow copy."""
        return type(self)(self)

    @classmethod
    def fromkeys(cls, iterable, value=None):
        """An OrderedDict with these keys, all set to one value."""
        return cls(dict.fromkeys(iterable, value))

    def __or__(self, other):
        return type(self)(dict(self) | other)

    def __ne__(self, other):
        return not self == other

    def __eq__(self, other):
        if isinstance(other, OrderedDict):
            return list(self.items()) == list(other.items())
        return dict(self) == other

    def __repr__(self):
        return f"{type(self).__name__}({list(self.items()) or ''})"


class Counter(dict):
    """A dict that counts how often each value occurs."""

    def __init__(self, iterable=None, /, **counts):
        if iterable is not None or counts:
            self.update(iterable, **counts)

    def __missing__(self, key):
        return 0

    def __delitem__(self, key):
        self.pop(key, None)

    def _add(self, source, sign):
        if isinstance(source, dict):
            for key, amount in source.items():
                self[key] = self.get(key, 0) + sign * amount
        elif source is not None:
            for key in source:
                self[key] = self.get(key, 0) + sign

    def update(self, iterable=None, /, **counts):
        """Adds to the counts."""
        self._add(iterable, 1)
        self._add(counts, 1)

    def subtract(self, iterable=None, /, **counts):
        """Takes from the counts, which may go below zero."""
        self._add(iterable, -1)
        self._add(counts, -1)

    def most_common(self, n=None):
        """The n most frequent values with their counts, most frequent first."""
        ranked = sorted(self.items(), key=lambda pair: pair[1], reverse=True)
        return ranked if n is None else ranked[: max(n, 0)]

    def elements(self):
        """Each value, as often as it was counted."""
        return (key for key, amount in self.items() for _ in range(amount))

    def total(self):
        """The sum of the counts."""
        return sum(self.values())

    def copy(self):
        """A shallow copy."""
        return type(self)(self)

    def _combine(self, other, combine):
        if not isinstance(other, Counter):
            return NotImplemented
        amounts = {key: combine(self[key], other[key]) for key in (*self, *other)}
        return Counter({key: amount for key, amount in amounts.items() if amount > 0})

    def _become(self, result):
        if result is NotImplemented:
            return result
        self.clear()
        dict.update(self, result)
        return self

    def __add__(self, other):
        return self._combine(other, lambda ours, theirs: ours + theirs)

    def __sub__(self, other):
        return self._combine(other, lambda ours, theirs: ours - theirs)

    def __or__(self, other):
        return self._combine(other, max)

    def __and__(self, other):
        return self._combine(other, min)

    def __iadd__(self, other):
        return self._become(self + Counter(other))

    def __isub__(self, other):
        return self._become(self - Counter(other))

    def __ior__(self, other):
        return self._become(self | Counter(other))

    def __iand__(self, other):
        return self._become(self & Counter(other))

    def __pos__(self):
        return self + Counter()

    def __neg__(self):
        return Counter() - self

    def __ne__(self, other):
        return not self == other

    def __eq__(self, other):
        if not isinstance(other, Counter):
            return dict(self) == other
        return all(self[key] == other[key] for key in (*self, *other))

    def __le__(self, other):
        if not isinstance(other, Counter):
            return NotImplemented
        return all(self[key] <= other[key] for key in (*self, *other))

    def __lt__(self, other):
        return self <= other and self != other

    def __repr__(self):
        return f"{type(self).__name__}({dict(self.most_common()) or ''})"


class deque(_MutableSequence):
    """A sequence that is quick to change at both ends."""

    # The items are `_slots[_head:]`. The free slots before them make `appendleft` cheap.

    def __init__(self, iterable=(), maxlen=None):
        if maxlen is not None and maxlen < 0:
            raise ValueError("maxlen must be non-negative")
        self.maxlen = maxlen
        self._changes = 0
        self.clear()
        self.extend(iterable)

    def _items(self):
        return self._slots[self._head :]

    def _reset(self, items):
        self._slots = items
        self._head = 0
        self._changes += 1

    def append(self, item, /):
        """Adds an item on the right."""
        self._slots.append(item)
        self._changes += 1
        if self.maxlen is not None and len(self) > self.maxlen:
            self.popleft()

    def appendleft(self, item, /):
        """Adds an item on the left."""
        if self._head == 0:
            self._head = len(self._slots) // 2 + 4
            self._slots = [None] * self._head + self._slots
        self._head -= 1
        self._slots[self._head] = item
        self._changes += 1
        if self.maxlen is not None and len(self) > self.maxlen:
            self.pop()

    def pop(self):
        """Removes and returns the rightmost item."""
        if self._head == len(self._slots):
            raise IndexError("pop from an empty deque")
        self._changes += 1
        return self._slots.pop()

    def popleft(self):
        """Removes and returns the leftmost item."""
        slots, head = self._slots, self._head
        if head == len(slots):
            raise IndexError("pop from an empty deque")
        item, slots[head] = slots[head], None
        self._head = head + 1
        self._changes += 1
        if head > 32 and head * 3 > len(slots) * 2:
            self._reset(self._items())
        return item

    def extend(self, iterable, /):
        """Adds items on the right."""
        for item in self._items() if iterable is self else iterable:
            self.append(item)

    def extendleft(self, iterable, /):
        """Adds items on the left, one at a time, which reverses them."""
        for item in self._items() if iterable is self else iterable:
            self.appendleft(item)

    def rotate(self, n=1, /):
        """Moves the items n places to the right, wrapping around."""
        size = len(self)
        steps = n % size if size else 0
        if steps * 2 <= size:
            self.extendleft([self.pop() for _ in range(steps)])
        else:
            self.extend([self.popleft() for _ in range(size - steps)])

    def insert(self, index, item, /):
        """Inserts an item before a position."""
        if len(self) == self.maxlen:
            raise IndexError("deque already at its maximum size")
        self._reset(self._items())
        self._slots.insert(index, item)

    def remove(self, value, /):
        """Removes the first item equal to value."""
        del self[self.index(value)]

    def index(self, value, /, *bounds):
        """The position of the first item equal to value."""
        try:
            return self._items().index(value, *bounds)
        except ValueError:
            raise ValueError(f"{value!r} is not in deque") from None

    def count(self, value, /):
        """How many items equal value."""
        return self._items().count(value)

    def reverse(self):
        """Reverses the items in place."""
        self._reset(self._items()[::-1])

    def clear(self):
        """Removes every item."""
        self._reset([])

    def copy(self):
        """A shallow copy."""
        return type(self)(self, self.maxlen)

    __copy__ = copy

    def _slot(self, index):
        if not isinstance(index, int):
            raise TypeError(f"sequence index must be integer, not '{type(index).__name__}'")
        if not -len(self) <= index < len(self):
            raise IndexError("deque index out of range")
        return index if index < 0 else self._head + index

    def __getitem__(self, index):
        return self._slots[self._slot(index)]

    def __setitem__(self, index, item):
        self._slots[self._slot(index)] = item

    def __delitem__(self, index):
        del self._slots[self._slot(index)]
        self._changes += 1

    def __len__(self):
        return len(self._slots) - self._head

    def __iter__(self):
        changes = self._changes
        for slot in range(self._head, len(self._slots)):
            yield self._slots[slot]
            if changes != self._changes:
                raise RuntimeError("deque mutated during iteration")

    def __reversed__(self):
        return reversed(self._items())

    def __add__(self, other):
        if not isinstance(other, deque):
            return NotImplemented
        return type(self)([*self, *other], self.maxlen)

    def __iadd__(self, other):
        self.extend(other)
        return self

    def __mul__(self, times):
        return type(self)(self._items() * times, self.maxlen)

    def __eq__(self, other):
        return self._items() == other._items() if isinstance(other, deque) else NotImplemented

    def __lt__(self, other):
        return self._items() < other._items() if isinstance(other, deque) else NotImplemented

    def __le__(self, other):
        return self._items() <= other._items() if isinstance(other, deque) else NotImplemented

    def __class_getitem__(cls, item):
        return cls

    def __repr__(self):
        limit = "" if self.maxlen is None else f", maxlen={self.maxlen}"
        return f"{type(self).__name__}({self._items()!r}{limit})"


class ChainMap(_MutableMapping):
    """Several dicts read as one. Writes go to the first."""

    def __init__(self, *maps):
        self.maps = list(maps) or [{}]

    def _merged(self):
        return {key: mapping[key] for mapping in reversed(self.maps) for key in mapping}

    def get(self, key, default=None):
        """The first value found for a key, or the default."""
        return next((mapping[key] for mapping in self.maps if key in mapping), default)

    def keys(self):
        """The keys of all the dicts."""
        return self._merged().keys()

    def values(self):
        """The first value found for each key."""
        return self._merged().values()

    def items(self):
        """Each key with the first value found for it."""
        return self._merged().items()

    def update(self, *args, **kwargs):
        """Updates the first dict."""
        self.maps[0].update(*args, **kwargs)

    def pop(self, key, *default):
        """Removes a key from the first dict and returns its value."""
        return self.maps[0].pop(key, *default)

    def new_child(self, m=None, **kwargs):
        """A ChainMap with one more dict in front."""
        child = type(self)({} if m is None else m, *self.maps)
        child.update(kwargs)
        return child

    @property
    def parents(self):
        """A ChainMap without the first dict."""
        return type(self)(*self.maps[1:])

    def __getitem__(self, key):
        value = self.get(key, _MISSING)
        if value is _MISSING:
            raise KeyError(key)
        return value

    def __setitem__(self, key, value):
        self.maps[0][key] = value

    def __delitem__(self, key):
        if key not in self.maps[0]:
            raise KeyError(f"Key not found in the first mapping: {key!r}")
        del self.maps[0][key]

    def __contains__(self, key):
        return any(key in mapping for mapping in self.maps)

    def __iter__(self):
        return iter(self._merged())

    def __len__(self):
        return len(self._merged())

    def __eq__(self, other):
        return self._merged() == other

    def __repr__(self):
        return f"{type(self).__name__}({', '.join(map(repr, self.maps))})"
