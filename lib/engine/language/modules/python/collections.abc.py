"""The kinds of container, for annotations and isinstance."""

from _forms import Form as _Form


class _Kind(_Form):
    def __init__(self, name, includes):
        super().__init__("collections.abc." + name)
        self._includes = includes

    def __instancecheck__(self, value):
        return self._includes(value)


def _succeeds(function, value):
    try:
        function(value)
    except TypeError:
        return False
    return True


def _is_iterable(value):
    kind = type(value)
    return hasattr(kind, "__iter__") or kind.__module__ == "builtins" and _succeeds(iter, value)


def _is_sized(value):
    return _succeeds(len, value)


def _is_iterator(value):
    return _is_iterable(value) and not _is_sized(value) and iter(value) is value


def _is_one_of(*names):
    return lambda value: any(base.__name__ in names for base in type(value).__mro__)


Callable = _Kind("Callable", callable)
Hashable = _Kind("Hashable", lambda value: _succeeds(hash, value))
Sized = _Kind("Sized", _is_sized)
Iterable = _Kind("Iterable", _is_iterable)
Iterator = _Kind("Iterator", _is_iterator)
Generator = _Kind("Generator", _is_one_of("generator"))
Collection = _Kind("Collection", lambda value: _is_sized(value) and _is_iterable(value))
Container = _Kind("Container", lambda v: hasattr(v, "__contains__") or isinstance(v, Collection))
Sequence = _Kind("Sequence", _is_one_of("list", "tuple", "str", "bytes", "range", "deque"))
MutableSequence = _Kind("MutableSequence", _is_one_of("list", "deque"))
Mapping = _Kind("Mapping", _is_one_of("dict", "ChainMap"))
MutableMapping = _Kind("MutableMapping", _is_one_of("dict", "ChainMap"))
Set = _Kind("Set", _is_one_of("set", "frozenset", "dict_keys", "dict_items"))
MutableSet = _Kind("MutableSet", _is_one_of("set"))
