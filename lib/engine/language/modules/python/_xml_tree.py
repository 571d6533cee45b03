"""The elements of xml.etree.ElementTree, and the builder that makes them from a parser's events."""

from _xml_paths import select


class Element:
    """An XML element: a tag, attributes, text, a tail, and a list of child elements."""

    __module__ = "xml.etree.ElementTree"
    __slots__ = ("tag", "attrib", "text", "tail", "_children")

    def __init__(self, tag, attrib={}, **extra):
        if not isinstance(attrib, dict):
            raise TypeError(f"Element() argument 2 must be dict, not {type(attrib).__name__}")
        self.tag = tag
        self.attrib = {**attrib, **extra}
        self.text = self.tail = None
        self._children = []

    def __repr__(self):
        return f"<Element {self.tag!r} at {id(self):#x}>"

    def __len__(self):
        return len(self._children)

    def __iter__(self):
        return iter(self._children)

    def __getitem__(self, index):
        if isinstance(index, int) and not -len(self._children) <= index < len(self._children):
            raise IndexError("child index out of range")
        if not isinstance(index, (int, slice)):
            raise TypeError("element indices must be integers")
        return self._children[index]

    def __setitem__(self, index, value):
        is_slice = isinstance(index, slice)
        self._children[index] = [_child(each) for each in value] if is_slice else _child(value)

    def __delitem__(self, index):
        del self._children[index]

    def __copy__(self):
        twin = Element(self.tag)
        twin.attrib, twin.text, twin.tail = self.attrib, self.text, self.tail
        twin._children = self._children[:]
        return twin

    def makeelement(self, tag, attrib, /):
        """A new element, which is not added to this one."""
        return Element(tag, attrib)

    def append(self, subelement, /):
        """Adds a child at the end."""
        self._children.append(_child(subelement, "append() argument"))

    def extend(self, elements, /):
        """Adds children at the end."""
        self._children.extend([_child(each) for each in elements])

    def insert(self, index, subelement, /):
        """Adds a child at a position."""
        self._children.insert(index, _child(subelement, "insert() argument 2"))

    def remove(self, subelement, /):
        """Removes a child, and its tail with it."""
        self._children.remove(_child(subelement, "remove() argument"))

    def clear(self):
        """Removes the children, attributes, text and tail."""
        self.attrib = {}
        self.text = self.tail = None
        self._children.clear()

    def get(self, key, default=None):
        """An attribute's value."""
        return self.attrib.get(key, default)

    def set(self, key, value, /):
        """Sets an attribute."""
        self.attrib[key] = value

    def keys(self):
        """The names of the attributes."""
        return list(self.attrib)

    def items(self):
        """The attributes, as (name, value) pairs."""
        return list(self.attrib.items())

    def iterfind(self, path, namespaces=None):
        """An iterator over what findall would give."""
        return select(self, path if isinstance(path, str) else path.text, namespaces)

    def findall(self, path, namespaces=None):
        """The elements that match a tag, or a path such as ".//line[@sku='A']"."""
        return list(self.iterfind(path, namespaces))

    def find(self, path, namespaces=None):
        """The first element that matches a tag or a path, or None."""
        return next(self.iterfind(path, namespaces), None)

    def findtext(self, path, default=None, namespaces=None):
        """The text of the first element that matches, or default if none does."""
        found = self.find(path, namespaces)
        if found is None:
            return default
        return "" if found.text is None else found.text

    def iter(self, tag=None):
        """This element and all below it, in document order, or only those with a tag."""
        is_any = tag is None or tag == "*"
        levels = [iter([self])]
        while levels:
            for element in levels[-1]:
                if is_any or element.tag == tag:
                    yield element
                if element._children:
                    levels.append(iter(element._children))
                    break
            else:
                levels.pop()

    def itertext(self):
        """Every piece of text inside this element, in document order."""
        if self.text:
            yield self.text
        levels = [(iter(self._children), None)]
        while levels:
            child = next(levels[-1][0], None)
            if child is None:
                text = levels.pop()[1]
            else:
                text = child.text
                levels.append((iter(child._children), child.tail))
            if text:
                yield text


def _child(value, argument=None):
    if isinstance(value, Element):
        return value
    kind = "None" if value is None and argument else type(value).__name__
    if argument:
        raise TypeError(f"{argument} must be xml.etree.ElementTree.Element, not {kind}")
    raise TypeError(f'expected an Element, not "{kind}"')


def Comment(text=None):
    """An element that is written as a comment."""
    element = Element(Comment)
    element.text = text
    return element


def ProcessingInstruction(target, text=None):
    """An element that is written as a processing instruction."""
    element = Element(ProcessingInstruction)
    element.text = f"{target} {text}" if text else target
    return element


class TreeBuilder:
    """Makes a tree from calls to start, data and end."""

    __module__ = "xml.etree.ElementTree"

    def __init__(
        self,
        element_factory=None,
        *,
        comment_factory=None,
        pi_factory=None,
        insert_comments=False,
        insert_pis=False,
    ):
        self._make = element_factory or Element
        self._make_comment = comment_factory or Comment
        self._make_pi = pi_factory or ProcessingInstruction
        self._inserts_comments, self._inserts_pis = insert_comments, insert_pis
        self._open = []
        self._texts = []
        self._root = self._last = None

    def _place_text(self):
        text = "".join(self._texts)
        self._texts.clear()
        if self._open and self._last is self._open[-1]:
            self._last.text = text
        elif self._last is not None:
            self._last.tail = text

    def _add(self, element):
        if self._texts:
            self._place_text()
        if self._open:
            self._open[-1].append(element)
        self._last = element
        return element

    def start(self, tag, attrs, /):
        """Opens an element, and returns it."""
        element = self._add(self._make(tag, attrs))
        if self._root is None:
            self._root = element
        self._open.append(element)
        return element

    def data(self, data, /):
        """Adds text."""
        if data:
            self._texts.append(data)

    def end(self, tag, /):
        """Closes the innermost element, and returns it."""
        if self._texts:
            self._place_text()
        self._last = self._open.pop()
        return self._last

    def comment(self, text, /):
        """Makes a comment, and adds it if insert_comments is set."""
        element = self._make_comment(text)
        return self._add(element) if self._inserts_comments else element

    def pi(self, target, text=None, /):
        """Makes a processing instruction, and adds it if insert_pis is set."""
        element = self._make_pi(target, text)
        return self._add(element) if self._inserts_pis else element

    def close(self):
        """The root element."""
        return self._root
