"""Nested values, laid out over several lines when they do not fit on one."""

import re as _re

_BRACKETS = {list: "[]", tuple: "()", set: "{}", dict: "{}"}


def _ordered(values, key=lambda value: value):
    try:
        return sorted(values, key=key)
    except TypeError:
        kinds = {}
        for value in values:
            is_number = isinstance(key(value), (int, float))
            kinds.setdefault(str(int if is_number else type(key(value))), []).append(value)
        if len(kinds) == 1:
            return list(values)
        return [value for kind in sorted(kinds) for value in _ordered(kinds[kind], key)]


def _plain_kind(value):
    """The built-in container that `value` is, unless its class shows itself in another way."""
    for kind in (dict, list, tuple, set, frozenset, str):
        if isinstance(value, kind):
            own = [each for each in type(value).__mro__ if each.__module__ != "builtins"]
            return None if any(["__repr__" in vars(each) for each in own]) else kind


class PrettyPrinter:
    """Formats values with one set of options."""

    def __init__(
        self,
        indent=1,
        width=80,
        depth=None,
        stream=None,
        *,
        compact=False,
        sort_dicts=True,
        underscore_numbers=False,
    ):
        if indent < 0:
            raise ValueError("indent must be >= 0")
        if depth is not None and depth <= 0:
            raise ValueError("depth must be > 0")
        if not width:
            raise ValueError("width must be != 0")
        self._indent = indent
        self._width = width
        self._depth = depth
        self._stream = stream
        self._compact = compact
        self._sort_dicts = sort_dicts
        self._underscore_numbers = underscore_numbers

    def pprint(self, object):
        """Prints the value."""
        print(self.pformat(object), file=self._stream)

    def pformat(self, object):
        """The value as text."""
        return self._lay_out(object, 0, 0, ())

    def _items(self, mapping):
        items = list(mapping.items())
        return _ordered(items, key=lambda item: item[0]) if self._sort_dicts else items

    def _one_line(self, value, outer):
        """`outer` has the ids of the containers that `value` is in."""
        kind = _plain_kind(value)
        if kind not in (dict, list, tuple):
            return f"{value:_}" if self._underscore_numbers and type(value) is int else repr(value)
        opening, closing = _BRACKETS[kind]
        if kind is tuple and len(value) == 1:
            closing = ",)"
        if value and self._depth and len(outer) >= self._depth:
            return f"{opening}...{closing}"
        if id(value) in outer:
            return f"<Recursion on {type(value).__name__} with id={id(value)}>"
        inner = (*outer, id(value))
        if kind is dict:
            parts = [f"{self._one_line(k, inner)}: {self._one_line(v, inner)}" for k, v in self._items(value)]
        else:
            parts = [self._one_line(item, inner) for item in value]
        return opening + ", ".join(parts) + closing

    def _lay_out(self, value, column, trailing, outer):
        """The text of a value that starts at `column`, and has `trailing` characters after it."""
        line = self._one_line(value, outer)
        if len(line) <= self._width - column - trailing or id(value) in outer:
            return line
        kind, name, inner = _plain_kind(value), type(value).__name__, (*outer, id(value))
        if kind is str:
            return self._text(value, column, trailing, bool(outer))
        if kind is dict:
            return self._entries(self._items(value), column, trailing + 1, inner)
        if kind is not None and value:
            opening, closing = _BRACKETS.get(type(value) if kind in (set, frozenset) else kind, (name + "({", "})"))
            if kind is tuple and len(value) == 1:
                closing = ",)"
            items = _ordered(value) if kind in (set, frozenset) else value
            shown = self._sequence(items, column + len(opening) - 1, trailing + len(closing), inner)
            return opening + shown + closing
        column += len(name) + 1
        if hasattr(type(value), "__dataclass_fields__") and line.startswith(type(value).__qualname__ + "("):
            fields = [each for each, field in value.__dataclass_fields__.items() if field.repr]
            parts = [
                f"{each}={self._lay_out(getattr(value, each), column + len(each) + 1, trailing if each == fields[-1] else 1, inner)}"
                for each in fields
            ]
            return f"{name}({(',' + chr(10) + ' ' * column).join(parts)})"
        if type(value).__module__ != "collections" or not value:
            return line
        if name == "OrderedDict":
            return f"{name}({self._lay_out(list(value.items()), column, trailing + 1, inner)})"
        if name == "Counter":
            return f"{name}({self._entries(value.most_common(), column, trailing + 2, inner)})"
        if name == "defaultdict":
            entries = self._entries(self._items(value), column, trailing + 2, inner)
            return f"{name}({value.default_factory!r},\n{' ' * column}{entries})"
        return line

    def _entries(self, items, column, trailing, inner):
        column += self._indent
        parts = []
        for at, (key, item) in enumerate(items, 1):
            label = self._one_line(key, inner) + ": "
            after = trailing if at == len(items) else 1
            parts.append(label + self._lay_out(item, column + len(label), after, inner))
        return "{" + " " * (self._indent - 1) + (",\n" + " " * column).join(parts) + "}"

    def _sequence(self, items, column, trailing, inner):
        column += self._indent
        lines, has_room = [], False
        for at, item in enumerate(items, 1):
            is_last = at == len(items)
            room = self._width - column - 1 - (trailing if is_last else 0)
            line = self._one_line(item, inner) if self._compact else None
            if has_room and len(lines[-1]) + 2 + len(line) <= room:
                lines[-1] += ", " + line
                continue
            has_room = self._compact and len(line) <= room
            lines.append(line if has_room else self._lay_out(item, column, trailing if is_last else 1, inner))
        return " " * (self._indent - 1) + (",\n" + " " * column).join(lines)

    def _text(self, text, column, trailing, is_nested):
        if not is_nested:
            column, trailing = column + 1, trailing + 1
        pieces, lines = [], text.splitlines(keepends=True)
        for number, line in enumerate(lines, 1):
            words, piece = _re.findall(r"\S+\s*|\s+", line), ""
            for at, word in enumerate(words, 1):
                is_last = number == len(lines) and at == len(words)
                if piece and len(repr(piece + word)) > self._width - column - (trailing if is_last else 0):
                    pieces.append(piece)
                    piece = ""
                piece += word
            pieces.append(piece)
        shown = ("\n" + " " * column).join(map(repr, pieces or [text]))
        return shown if is_nested or len(pieces) < 2 else f"({shown})"


def pformat(object, indent=1, width=80, depth=None, **options):
    """The value as text. The options are compact, sort_dicts and underscore_numbers."""
    return PrettyPrinter(indent, width, depth, **options).pformat(object)


def pprint(object, stream=None, indent=1, width=80, depth=None, **options):
    """Prints the value, with the keys of dicts sorted."""
    PrettyPrinter(indent, width, depth, stream, **options).pprint(object)


def pp(object, *args, sort_dicts=False, **kwargs):
    """Prints the value, with the keys of dicts in their own order."""
    pprint(object, *args, sort_dicts=sort_dicts, **kwargs)


def saferepr(object):
    """The value on one line, even if it holds itself."""
    return PrettyPrinter()._one_line(object, ())
