"""Sets of characters, and $-templates."""

ascii_lowercase = "abcdefghijklmnopqrstuvwxyz"
ascii_uppercase = ascii_lowercase.upper()
ascii_letters = ascii_lowercase + ascii_uppercase
digits = "0123456789"
hexdigits = digits + "abcdefABCDEF"
octdigits = "01234567"
punctuation = "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~"
whitespace = " \t\n\r\v\f"
printable = digits + ascii_letters + punctuation + whitespace


def capwords(s, sep=None):
    """Capitalizes each word."""
    return (sep or " ").join([word.capitalize() for word in s.split(sep)])


def _name_at(text, start):
    end, allowed = start, ascii_letters + "_"
    while end < len(text) and (text[end] in allowed or end > start and text[end] in digits):
        end += 1
    return text[start:end]


class Template:
    """Text with $name and ${name} placeholders; $$ is a dollar sign."""

    delimiter = "$"

    def __init__(self, template):
        self.template = template

    def _parts(self):
        """Gives (start, text, name): no name for plain text, an empty one for a stray delimiter."""
        text, mark, start = self.template, self.delimiter, 0
        while (found := text.find(mark, start)) >= 0:
            yield start, text[start:found], None
            after = found + len(mark)
            if text.startswith(mark, after):
                start = after + len(mark)
                yield found, mark, None
                continue
            braced = _name_at(text, after + 1)
            if braced and text.startswith("{" + braced + "}", after):
                name, start = braced, after + len(braced) + 2
            else:
                name = _name_at(text, after)
                start = after + len(name)
            yield found, text[found:start], name
        yield start, text[start:], None

    def _fill(self, mapping, named, safe):
        pieces = []
        for start, text, name in self._parts():
            if name:
                try:
                    text = str(named[name] if name in named else mapping[name])
                except KeyError:
                    if not safe:
                        raise
            elif name == "" and not safe:
                lines = self.template[: start + len(text)].splitlines()
                place = f"line {len(lines)}, col {len(lines[-1])}"
                raise ValueError(f"Invalid placeholder in string: {place}")
            pieces.append(text)
        return "".join(pieces)

    def substitute(self, mapping=None, /, **named):
        """Fills in every placeholder; a missing name is a KeyError."""
        return self._fill({} if mapping is None else mapping, named, safe=False)

    def safe_substitute(self, mapping=None, /, **named):
        """Fills in the placeholders that have a value, and leaves the others."""
        return self._fill({} if mapping is None else mapping, named, safe=True)

    def is_valid(self):
        """Whether every delimiter starts a placeholder or is doubled."""
        return all(name != "" for _, _, name in self._parts())

    def get_identifiers(self):
        """The names of the placeholders, in order of first use."""
        return list({name: None for _, _, name in self._parts() if name})
