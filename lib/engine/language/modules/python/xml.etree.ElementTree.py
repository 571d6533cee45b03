"""Reads, searches, builds and writes XML. Entities that a document defines are refused."""

from _streams import file_object as _file_object
from _xml_reader import Reader as _Reader
from _xml_tree import Comment, Element, ProcessingInstruction, TreeBuilder
from _xml_writer import PREFIXES as _PREFIXES, Writer as _Writer

PI = ProcessingInstruction
_PIECE = 16 * 1024
_EVENTS = ("start", "end", "comment", "pi", "start-ns", "end-ns")


class ParseError(SyntaxError):
    """Raised for XML that is not well formed. position is the line and the column."""


class QName:
    """A name in a namespace, as "{uri}tag". As an attribute's value, it is written with a prefix."""

    def __init__(self, text_or_uri, tag=None):
        self.text = f"{{{text_or_uri}}}{tag}" if tag else text_or_uri

    def __str__(self):
        return self.text

    def __repr__(self):
        return f"<QName {self.text!r}>"

    def __hash__(self):
        return hash(self.text)

    def __eq__(self, other):
        return self.text == (other.text if isinstance(other, QName) else other)

    def __lt__(self, other):
        return self.text < str(other)


def SubElement(parent, tag, attrib={}, /, **extra):
    """Makes an element, and adds it as the last child of parent."""
    if isinstance(extra.get("attrib"), dict):
        attrib = extra.pop("attrib")
    if not isinstance(parent, Element):
        kind = "None" if parent is None else type(parent).__name__
        raise TypeError(f"SubElement() argument 1 must be xml.etree.ElementTree.Element, not {kind}")
    element = Element(tag, attrib)
    element.attrib.update(extra)
    parent._children.append(element)
    return element


def iselement(element):
    """Whether a value looks like an element."""
    return hasattr(element, "tag")


def _ignore(*arguments):
    return None


class XMLParser:
    """Parses XML that is fed in pieces, and calls the target's start, data, end and close."""

    def __init__(self, *, target=None, encoding=None):
        self.target = TreeBuilder() if target is None else target
        self._reader = _Reader(encoding)
        self._tags = []
        self._nothing = ""
        self._failure = None
        self._wanted = ()
        self._events = []

    def feed(self, data, /):
        """Parses more of the document, given as str or bytes."""
        if not isinstance(data, (str, bytes, bytearray)):
            raise TypeError(f"a bytes-like object is required, not '{type(data).__name__}'")
        self._nothing = data[:0]
        for at in range(0, len(data), _PIECE):
            self._parse(data[at : at + _PIECE], False)

    def close(self):
        """Ends the document, and returns the root element or whatever the target's close gives."""
        self._parse(self._nothing, True)
        return getattr(self.target, "close", _ignore)()

    def _parse(self, piece, is_last):
        if self._failure:
            raise self._failure
        target, tags, wanted = self.target, self._tags, self._wanted
        start, data, end = [getattr(target, name, _ignore) for name in ("start", "data", "end")]
        for kind, first, second in self._reader.feed(piece, is_last):
            if kind == "data":
                made = data(first)
            elif kind == "start":
                tags.append(first)
                made = start(first, second)
            elif kind == "end":
                made = end(tags.pop())
            elif kind == "error":
                self._failure = ParseError(f"{first[1]}: line {second[0]}, column {second[1]}")
                self._failure.code, self._failure.position = first[0], second
                self._failure.msg = self._failure.args[0]
                raise self._failure
            else:
                arguments = (first,) if second is None else (first, second)
                made = getattr(target, kind.replace("-", "_"), _ignore)(*arguments)
                if kind == "start-ns":
                    made = arguments
            if kind in wanted:
                self._events.append((kind, made))


class XMLPullParser:
    """Parses XML that is fed in pieces, and keeps the events to be read."""

    def __init__(self, events=None, *, _parser=None):
        self._parser = _parser or XMLParser()
        self._parser._wanted = ("end",) if events is None else tuple(events)
        self._unread = []
        for event in self._parser._wanted:
            if event not in _EVENTS:
                raise ValueError(f"unknown event '{event}'")

    def feed(self, data):
        """Parses more of the document. An error is raised by read_events, in its turn."""
        try:
            self._parser.feed(data)
        except ParseError as error:
            self._parser._events.append(error)

    def close(self):
        """Ends the document."""
        self._root = self._parser.close()

    def read_events(self):
        """An iterator over the (event, element) pairs that have not been read."""
        while self._unread or self._parser._events:
            if not self._unread:
                self._unread, self._parser._events = self._parser._events[::-1], []
            event = self._unread.pop()
            if isinstance(event, ParseError):
                raise event
            yield event


class _Events:
    def __init__(self, source, parser):
        self.root = None
        self._events = self._read(source, parser)

    def _read(self, source, parser):
        while piece := source.read(_PIECE):
            parser.feed(piece)
            yield from parser.read_events()
        parser.close()
        yield from parser.read_events()
        self.root = parser._root

    def __iter__(self):
        return self

    def __next__(self):
        return next(self._events)


def iterparse(source, events=None, parser=None):
    """Parses a file object bit by bit, giving (event, element) pairs."""
    return _Events(_file_object(source), XMLPullParser(events, _parser=parser))


def fromstringlist(sequence, parser=None):
    """Parses a document that is given in pieces, and returns its root element."""
    parser = parser or XMLParser()
    for piece in sequence:
        parser.feed(piece)
    return parser.close()


def fromstring(text, parser=None):
    """Parses a str, or bytes in the encoding that they declare, and returns the root element."""
    return fromstringlist([text], parser)


XML = fromstring


def parse(source, parser=None):
    """Parses a file object, such as io.BytesIO(body), into an ElementTree."""
    tree = ElementTree()
    tree.parse(source, parser)
    return tree


def _relative(path):
    return "." + path if path.startswith("/") else path


class ElementTree:
    """A whole document."""

    def __init__(self, element=None, file=None):
        self._root = element
        if file is not None:
            self.parse(file)

    def getroot(self):
        """The root element."""
        return self._root

    def _setroot(self, element):
        self._root = element

    def parse(self, source, parser=None):
        """Reads a file object into this tree, and returns the root element."""
        source = _file_object(source)
        self._root = fromstringlist(iter(lambda: source.read(_PIECE) or None, None), parser)
        return self._root

    def iter(self, tag=None):
        """As the root element's iter."""
        return self._root.iter(tag)

    def find(self, path, namespaces=None):
        """As the root element's find."""
        return self._root.find(_relative(path), namespaces)

    def findtext(self, path, default=None, namespaces=None):
        """As the root element's findtext."""
        return self._root.findtext(_relative(path), default, namespaces)

    def findall(self, path, namespaces=None):
        """As the root element's findall."""
        return self._root.findall(_relative(path), namespaces)

    def iterfind(self, path, namespaces=None):
        """As the root element's iterfind."""
        return self._root.iterfind(_relative(path), namespaces)

    def write(
        self,
        file_or_filename,
        encoding=None,
        xml_declaration=None,
        default_namespace=None,
        method=None,
        *,
        short_empty_elements=True,
    ):
        """Writes the document to a file object, as tostring would give it."""
        _file_object(file_or_filename).write(
            tostring(
                self._root,
                encoding,
                method,
                xml_declaration=xml_declaration,
                default_namespace=default_namespace,
                short_empty_elements=short_empty_elements,
            )
        )


def tostring(
    element,
    encoding=None,
    method=None,
    *,
    xml_declaration=None,
    default_namespace=None,
    short_empty_elements=True,
):
    """An element as bytes, or as a str with encoding="unicode". method is "xml", "html" or "text"."""
    method, encoding = method or "xml", encoding or "us-ascii"
    if method == "text":
        text = "".join(element.itertext()) + (element.tail or "")
    elif method in ("xml", "html"):
        writer = _Writer((Comment, PI, QName), method == "html", default_namespace, short_empty_elements)
        text = writer.text_of(element)
    else:
        raise ValueError(f"unknown method {method!r}")
    is_text = encoding.lower() == "unicode"
    if xml_declaration is None:
        xml_declaration = encoding.lower() not in ("unicode", "utf-8", "us-ascii")
    if xml_declaration and method == "xml":
        text = f"<?xml version='1.0' encoding='{'utf-8' if is_text else encoding}'?>\n" + text
    return text if is_text else text.encode(encoding, "xmlcharrefreplace")


def tostringlist(element, encoding=None, method=None, **options):
    """What tostring gives, in a list."""
    return [tostring(element, encoding, method, **options)]


def dump(elem):
    """Prints an element or a tree."""
    text = tostring(elem.getroot() if isinstance(elem, ElementTree) else elem, "unicode")
    print(text, end="" if text.endswith("\n") else "\n")


def indent(tree, space="  ", level=0):
    """Puts each element of a tree on its own line, by changing text that is only white space."""
    if level < 0:
        raise ValueError(f"Initial indentation level must be >= 0, got {level}")
    pending = [(tree.getroot() if isinstance(tree, ElementTree) else tree, "\n" + space * level)]
    while pending:
        parent, outer = pending.pop()
        if len(parent) == 0:
            continue
        inner = outer + space
        if not (parent.text and parent.text.strip()):
            parent.text = inner
        last = parent[-1]
        for child in parent:
            if not (child.tail and child.tail.strip()):
                child.tail = outer if child is last else inner
            pending.append((child, inner))


def register_namespace(prefix, uri):
    """Chooses the prefix that a namespace is written with, for the rest of this request."""
    if prefix.startswith("ns") and prefix[2:].isdigit():
        raise ValueError("Prefix format reserved for internal use")
    for known in [known for known, its in _PREFIXES.items() if its == prefix]:
        del _PREFIXES[known]
    _PREFIXES[uri] = prefix
