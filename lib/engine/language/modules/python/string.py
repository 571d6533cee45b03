"""Sets of characters, $-templates and a formatter to subclass."""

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


def _first_of(characters, text, start):
    while start < len(text) and text[start] not in characters:
        start += 1
    return start


def _field_at(text, start):
    """Gives the name, the specification and the conversion of a field, and where the field ends."""
    at = _first_of("!:{}[", text, start)
    while text.startswith("[", at):
        at = _first_of("!:{}[", text, _first_of("]", text, at))
    name, conversion = text[start:at], None
    if at == len(text):
        raise ValueError("expected '}' before end of string")
    if text[at] == "{":
        raise ValueError("unexpected '{' in field name")
    if text[at] == "!":
        conversion, at = text[at + 1 : at + 2], at + 2
        if text[at : at + 1] not in ":}":
            raise ValueError("expected ':' after conversion specifier")
    spec_start = end = at + 1 if text.startswith(":", at) else at
    depth = 1
    while depth:
        end = _first_of("{}", text, end)
        if end >= len(text):
            raise ValueError("unmatched '{' in format spec")
        depth += 1 if text[end] == "{" else -1
        end += 1
    return name, text[spec_start : end - 1], conversion, end


def _key(text):
    return int(text) if text.isdecimal() else text


class Formatter:
    """str.format in steps, each of which a subclass can replace."""

    def format(self, format_string, /, *args, **kwargs):
        """Fills in the fields."""
        return self.vformat(format_string, args, kwargs)

    def vformat(self, format_string, args, kwargs):
        """As format, with the arguments as a sequence and a mapping."""
        used, numbered = set(), []

        def number(name):
            if name and not name.isdigit():
                return name
            if numbered and numbered[0] != bool(name):
                raise ValueError("cannot switch from manual field specification to automatic field numbering")
            numbered.append(bool(name))
            return name or str(len(numbered) - 1)

        def fill(text, depth):
            if depth > 2:
                raise ValueError("Max string recursion exceeded")
            pieces = []
            for literal, name, spec, conversion in self.parse(text):
                pieces.append(literal or "")
                if name is not None:
                    value, key = self.get_field(number(name), args, kwargs)
                    used.add(key)
                    value = self.convert_field(value, conversion)
                    pieces.append(self.format_field(value, fill(spec, depth + 1)))
            return "".join(pieces)

        result = fill(format_string, 0)
        self.check_unused_args(used, args, kwargs)
        return result

    def parse(self, format_string):
        """Gives (text, name, specification, conversion) for each field and the text before it."""
        text, start = format_string, 0
        while start < len(text):
            at = _first_of("{}", text, start)
            brace = text[at : at + 1]
            if not brace or text.startswith(brace, at + 1):
                yield text[start : at + 1], None, None, None
                start = at + 2
            elif brace == "}" or at + 1 == len(text):
                raise ValueError(f"Single '{brace}' encountered in format string")
            else:
                name, spec, conversion, end = _field_at(text, at + 1)
                yield text[start:at], name, spec, conversion
                start = end

    def get_field(self, field_name, args, kwargs):
        """Gives the value of a name such as order.lines[0], and the key of its argument."""
        at = _first_of(".[", field_name, 0)
        key = _key(field_name[:at])
        value = self.get_value(key, args, kwargs)
        while at < len(field_name):
            is_item = field_name[at] == "["
            if not is_item and field_name[at] != ".":
                raise ValueError("Only '.' or '[' may follow ']' in format field specifier")
            end = _first_of("]" if is_item else ".[", field_name, at + 1)
            step = field_name[at + 1 : end]
            if not step:
                raise ValueError("Empty attribute in format string")
            value = value[_key(step)] if is_item else getattr(value, step)
            at = end + is_item
        return value, key

    def get_value(self, key, args, kwargs):
        """The argument with this position or name."""
        return (args if isinstance(key, int) else kwargs)[key]

    def convert_field(self, value, conversion):
        """Applies !s, !r or !a."""
        if conversion not in (None, "s", "r", "a"):
            raise ValueError(f"Unknown conversion specifier {conversion}")
        return {"s": str, "r": repr, "a": ascii}[conversion](value) if conversion else value

    def format_field(self, value, format_spec):
        """Formats one value."""
        return format(value, format_spec)

    def check_unused_args(self, used_args, args, kwargs):
        """Does nothing. A subclass can refuse the arguments that no field used."""
