"""Writes an element tree as text."""

PREFIXES = {
    "http://www.w3.org/XML/1998/namespace": "xml",
    "http://www.w3.org/1999/xhtml": "html",
    "http://www.w3.org/1999/02/22-rdf-syntax-ns#": "rdf",
    "http://schemas.xmlsoap.org/wsdl/": "wsdl",
    "http://www.w3.org/2001/XMLSchema": "xs",
    "http://www.w3.org/2001/XMLSchema-instance": "xsi",
    "http://purl.org/dc/elements/1.1/": "dc",
}
_VOID_IN_HTML = set(
    "area base basefont br col embed frame hr img input isindex link meta param source track wbr".split()
)


def _checked(text):
    if not isinstance(text, str):
        raise TypeError(f"cannot serialize {text!r} (type {type(text).__name__})")
    return text


def _escaped(text):
    return _checked(text).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def _quoted(text):
    quoted = _escaped(text).replace('"', "&quot;")
    quoted = quoted.replace("\r", "&#13;").replace("\n", "&#10;").replace("\t", "&#09;")
    # As in CPython, a member of a (str, Enum) class comes out as its str(), not as its value.
    return str(text) if len(quoted) == len(text) else quoted


def _quoted_for_html(text):
    return _checked(text).replace("&", "&amp;").replace(">", "&gt;").replace('"', "&quot;")


class Writer:
    """kinds is ElementTree's Comment, ProcessingInstruction and QName."""

    def __init__(self, kinds, is_html, default_namespace, short_empty_elements):
        self.comment, self.instruction, self.qname = kinds
        self.is_html = is_html
        self.default_namespace = default_namespace
        self.shortens = short_empty_elements and not is_html
        self.prefixes = {default_namespace: ""} if default_namespace else {}
        self.names = {}
        self.parts = []

    def text_of(self, root):
        # The root declares every namespace, so all names are settled before anything is written.
        for element in root.iter():
            tag = element.tag
            if not (tag is None or tag is self.comment or tag is self.instruction):
                self.name(tag)
            for key, value in element.attrib.items():
                self.name(key)
                if isinstance(value, self.qname):
                    self.name(value)
            if isinstance(element.text, self.qname):
                self.name(element.text)
        declared = sorted((prefix, uri) for uri, prefix in self.prefixes.items())
        self.write(root, "".join(f' xmlns{p and ":"}{p}="{_quoted(uri)}"' for p, uri in declared))
        return "".join(self.parts)

    def name(self, full):
        if type(full) is not str:
            full = full.text if isinstance(full, self.qname) else _checked(full)
        if full not in self.names:
            self.names[full] = self.prefixed(full)
        return self.names[full]

    def prefixed(self, full):
        if not full.startswith("{"):
            if self.default_namespace:
                raise ValueError("cannot use non-qualified names with default_namespace option")
            return full
        uri, local = full[1:].rsplit("}", 1)
        prefix = self.prefixes.get(uri)
        if prefix is None:
            prefix = PREFIXES.get(uri, f"ns{len(self.prefixes)}")
            if prefix != "xml":
                self.prefixes[uri] = prefix
        return f"{prefix}:{local}" if prefix else local

    def write(self, element, declarations=""):
        tag, text, add = element.tag, element.text, self.parts.append
        if tag is self.comment or tag is self.instruction:
            text = _escaped(text) if self.is_html else text
            add(f"<!--{text}-->" if tag is self.comment else f"<?{text}?>")
        elif tag is None:
            self.write_content(element, _escaped)
        else:
            name = self.name(tag)
            add("<" + name + declarations)
            quoted = _quoted_for_html if self.is_html else _quoted
            for key, value in element.attrib.items():
                value = self.name(value) if isinstance(value, self.qname) else quoted(value)
                add(" " + self.name(key) + '="' + value + '"')
            if self.shortens and not text and len(element) == 0:
                add(" />")
            else:
                add(">")
                html_name = name.lower() if self.is_html else None
                self.write_content(element, _checked if html_name in ("script", "style") else _escaped)
                if html_name not in _VOID_IN_HTML:
                    add("</" + name + ">")
        if element.tail:
            add(_escaped(element.tail))

    def write_content(self, element, escaped):
        if element.text:
            self.parts.append(escaped(element.text))
        for child in element._children:
            self.write(child)
