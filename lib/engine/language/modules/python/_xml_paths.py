"""The part of XPath that ElementTree's find methods take."""

import re

_TOKEN = re.compile(
    r"""\s*('[^']*'|"[^"]*"|//?|\.\.|\(\)|!=|[.*\[\]()@=]|(?:\{[^}]*\})?[^/\[\]()@!=\s]+|\S)"""
)
# Without namespaces, this is compared with tags as it stands, even if it has a prefix.
_PLAIN_TAG = re.compile(r"(?:\{[^}*]+\})?[^/*\[@.{]+")
_MOST_CACHED = 100
_compiled = {}


def _qualified(name, namespaces, is_attribute=False):
    if name[0] != "{" and ":" in name:
        prefix, local = name.split(":", 1)
        if not namespaces or prefix not in namespaces:
            raise SyntaxError(f"prefix {prefix!r} not found in prefix map")
        return "{" + namespaces[prefix] + "}" + local
    if name[0] != "{" and name != "*" and not is_attribute and namespaces and namespaces.get(""):
        return "{" + namespaces[""] + "}" + name
    return name


def _matcher(name):
    if name == "*":
        return lambda tag: True
    if name == "{*}*":
        return lambda tag: isinstance(tag, str)
    if name == "{}*":
        return lambda tag: isinstance(tag, str) and tag[:1] != "{"
    if name.startswith("{*}"):
        return lambda tag: isinstance(tag, str) and (tag == name[3:] or tag.endswith(name[2:]))
    if name.endswith("}*"):
        return lambda tag: isinstance(tag, str) and tag.startswith(name[:-1])
    name = name.removeprefix("{}")
    return lambda tag: tag == name


class _Search:
    """What the steps of one search share. An element does not know its parent."""

    def __init__(self, root):
        self.root = root
        self.parents = None

    def parent(self, element):
        if self.parents is None:
            self.parents = {child: parent for parent in self.root.iter() for child in parent}
        return self.parents.get(element)


def _children(matches):
    return lambda found, search: (
        child for parent in found for child in parent._children if matches(child.tag)
    )


def _descendants(matches):
    return lambda found, search: (
        each for top in found for each in top.iter() if each is not top and matches(each.tag)
    )


def _parents(found, search):
    seen = {None}
    for element in found:
        parent = search.parent(element)
        if parent not in seen:
            seen.add(parent)
            yield parent


def _at_position(index):
    def step(found, search):
        chosen = {}
        for element in found:
            parent = search.parent(element)
            if parent is None:
                continue
            if (parent, element.tag) not in chosen:
                alike = [child for child in parent if child.tag == element.tag]
                chosen[parent, element.tag] = alike[index] if -len(alike) <= index < len(alike) else None
            if chosen[parent, element.tag] is element:
                yield element

    return step


def _position(text):
    """The index that [2], [last()] or [last()-1] stands for, or None for another predicate."""
    if text.removeprefix("-").isdigit():
        if int(text) < 1:
            raise SyntaxError("XPath position >= 1 expected")
        return int(text) - 1
    if "()" not in text or text[-1] in "'\"":
        return None
    function, _, offset = text.partition("()")
    if function != "last":
        raise SyntaxError("unsupported function")
    if offset and not offset.removeprefix("-").isdigit():
        raise SyntaxError("unsupported expression")
    if offset and int(offset) >= 0:
        raise SyntaxError("XPath offset from last() must be negative")
    return int(offset or 0) - 1


def _is_name(token):
    return token[0] not in "/[]()@!='\"."


def _predicate(tokens, namespaces):
    index = _position("".join(tokens))
    if index is not None:
        return _at_position(index)
    wanted = None
    if len(tokens) > 2 and tokens[-2] in ("=", "!=") and tokens[-1][0] in "'\"":
        tokens, is_equal, wanted = tokens[:-2], tokens[-2] == "=", tokens[-1][1:-1]

    def has_text(element):
        return wanted is None or ("".join(element.itertext()) == wanted) == is_equal

    if len(tokens) == 2 and tokens[0] == "@" and _is_name(tokens[1]):
        key = _qualified(tokens[1], namespaces, True)

        def holds(element):
            value = element.get(key)
            return value is not None and (wanted is None or (value == wanted) == is_equal)

    elif tokens == ["."] and wanted is not None:
        holds = has_text
    elif len(tokens) == 1 and _is_name(tokens[0]):
        matches = _matcher(_qualified(tokens[0], namespaces))

        def holds(element):
            return any(matches(child.tag) and has_text(child) for child in element)

    else:
        raise SyntaxError("invalid predicate")
    return lambda found, search: filter(holds, found)


def _compile(path, namespaces):
    """A list of steps, or the tag if the path is no more than that."""
    if namespaces is None and _PLAIN_TAG.fullmatch(path):
        return path
    if path.startswith("/"):
        raise SyntaxError("cannot use absolute path on element")
    tokens = iter(_TOKEN.findall(path + "*" if path.endswith("/") else path))
    steps = []
    for token in tokens:
        if token == "..":
            steps.append(_parents)
        elif token == "//":
            name = next(tokens)
            if not _is_name(name):
                raise SyntaxError("invalid descendant")
            steps.append(_descendants(_matcher(_qualified(name, namespaces))))
        elif token == "[":
            inside = list(iter(lambda: next(tokens, "]"), "]"))
            steps.append(_predicate(inside, namespaces))
        elif _is_name(token):
            steps.append(_children(_matcher(_qualified(token, namespaces))))
        elif token not in (".", "/"):
            raise SyntaxError("invalid path")
    return steps


def select(root, path, namespaces):
    """An iterator over the elements that the path leads to from root."""
    key = path if namespaces is None else (path, *namespaces.items())
    steps = _compiled.get(key)
    if steps is None:
        if len(_compiled) >= _MOST_CACHED:
            _compiled.clear()
        steps = _compiled[key] = _compile(path, namespaces)
    if isinstance(steps, str):
        return (child for child in root._children if child.tag == path)
    found, search = iter([root] if path else []), _Search(root)
    for step in steps:
        found = step(found, search)
    return found
