"""Reading and writing comma-separated values."""

QUOTE_MINIMAL, QUOTE_ALL, QUOTE_NONNUMERIC, QUOTE_NONE = 0, 1, 2, 3


class Error(Exception):
    """Raised for text that is not valid CSV, or a value that cannot be written."""


class Dialect:
    """How fields are separated and quoted."""

    delimiter = ","
    quotechar = '"'
    escapechar = None
    doublequote = True
    skipinitialspace = False
    lineterminator = "\r\n"
    quoting = QUOTE_MINIMAL
    strict = False


class excel(Dialect):
    """Commas, as Excel writes them."""


class excel_tab(excel):
    """Tabs, as Excel writes them."""

    delimiter = "\t"


class unix_dialect(Dialect):
    """Commas, with every field quoted and lines ended by a line feed."""

    lineterminator = "\n"
    quoting = QUOTE_ALL


_OPTIONS = [name for name in vars(Dialect) if not name.startswith("_")]
_dialects = {"excel": excel, "excel-tab": excel_tab, "unix": unix_dialect}


_field_limit = 131072


def field_size_limit(new_limit=None):
    """Gives the old limit and notes a new one. Only the memory limit really bounds a field."""
    global _field_limit
    old = _field_limit
    if new_limit is not None:
        _field_limit = new_limit
    return old


def unregister_dialect(name):
    """Forgets a dialect's name."""
    get_dialect(name)
    del _dialects[name]


def _settle(dialect, options):
    base = get_dialect(dialect) if isinstance(dialect, str) else dialect
    settled = Dialect()
    for name in _OPTIONS:
        setattr(settled, name, options.pop(name, getattr(base, name)))
    if options:
        raise TypeError(f"{next(iter(options))!r} is an invalid keyword argument for this function")
    for name in "delimiter", "quotechar", "escapechar":
        value = getattr(settled, name)
        is_absent = value is None and name != "delimiter"
        if not (is_absent or isinstance(value, str) and len(value) == 1):
            raise TypeError(f'"{name}" must be a 1-character string')
    if settled.quotechar is None:
        settled.quoting = QUOTE_NONE
    return settled


def register_dialect(name, dialect="excel", **options):
    """Gives a name to a set of options."""
    _dialects[name] = _settle(dialect, options)


def get_dialect(name):
    """The dialect with a name."""
    if name not in _dialects:
        raise Error("unknown dialect")
    return _dialects[name]


def list_dialects():
    """The names of the dialects."""
    return list(_dialects)


_FIELD_START, _BARE, _QUOTED, _AFTER_QUOTE, _LINE_END = range(5)
_STRAY_NEWLINE = (
    "new-line character seen in unquoted field - do you need to open the file with newline=''?"
)


class reader:
    """Reads lines of text as rows, each a list of strings."""

    def __init__(self, lines, /, dialect="excel", **options):
        self.dialect = _settle(dialect, options)
        self.line_num = 0
        self._lines = iter(lines)

    def __iter__(self):
        return self

    def _next_line(self):
        line = next(self._lines, None)
        if line is not None:
            if not isinstance(line, str):
                raise Error(
                    f"iterator should return strings, not {type(line).__name__} "
                    "(the file should be opened in text mode)"
                )
            self.line_num += 1
        return line

    def __next__(self):
        line, dialect = self._next_line(), self.dialect
        if line is None:
            raise StopIteration
        text = line.rstrip("\r\n")
        if not text:
            return []
        plain = dialect.escapechar is None and not dialect.skipinitialspace
        if plain and dialect.quoting in (QUOTE_MINIMAL, QUOTE_ALL):
            if dialect.quotechar not in text and "\n" not in text and "\r" not in text:
                return text.split(dialect.delimiter)
        fields = self._scan(line)
        numeric = dialect.quoting == QUOTE_NONNUMERIC
        return [float(text) if numeric and text and not quoted else text for text, quoted in fields]

    def _scan(self, line):
        """Gives the text of each field, and whether it was quoted. A field may span lines."""
        dialect = self.dialect
        delimiter, escape = dialect.delimiter, dialect.escapechar
        quote = None if dialect.quoting == QUOTE_NONE else dialect.quotechar
        state, chars, quoted, escaped = _FIELD_START, [], False, False
        while line is not None:
            continues = False
            for char in line:
                continues = escaped and char in "\r\n"
                if escaped:
                    chars.append(char)
                    escaped = False
                elif state == _LINE_END:
                    if char not in "\r\n":
                        raise Error(_STRAY_NEWLINE)
                elif char == escape and state != _AFTER_QUOTE:
                    escaped, state = True, state or _BARE
                elif state == _QUOTED:
                    if char == quote:
                        state = _AFTER_QUOTE if dialect.doublequote else _BARE
                    else:
                        chars.append(char)
                elif char == quote and state != _BARE:
                    if state == _AFTER_QUOTE:
                        chars.append(char)
                    state, quoted = _QUOTED, True
                elif char == " " and state == _FIELD_START and dialect.skipinitialspace:
                    pass
                elif char == delimiter:
                    yield "".join(chars), quoted
                    state, chars, quoted = _FIELD_START, [], False
                elif char in "\r\n":
                    state = _LINE_END
                elif state == _AFTER_QUOTE and dialect.strict:
                    raise Error(f"'{delimiter}' expected after '{quote}'")
                else:
                    chars.append(char)
                    state = _BARE
            if escaped:
                chars.append("\n")
                escaped = False
            elif state != _QUOTED and not continues:
                break
            line = self._next_line()
        if line is None and dialect.strict:
            raise Error("unexpected end of data")
        yield "".join(chars), quoted


def _is_numeric_object(value):
    kind = type(value)
    return isinstance(value, (int, float)) or hasattr(kind, "__float__") or hasattr(kind, "__int__")


class writer:
    """Writes rows as lines of text to anything with a write method."""

    def __init__(self, file, /, dialect="excel", **options):
        if not hasattr(file, "write"):
            raise TypeError('argument 1 must have a "write" method')
        self._file = file
        self.dialect = dialect = _settle(dialect, options)
        self._separators = {dialect.delimiter, "\r", "\n", *dialect.lineterminator}

    def _escape(self, text, chars):
        for char in chars:
            if char is not None and char in text:
                if self.dialect.escapechar is None:
                    raise Error("need to escape, but no escapechar set")
                text = text.replace(char, self.dialect.escapechar + char)
        return text

    def _field(self, value):
        dialect = self.dialect
        quote, quoting = dialect.quotechar, dialect.quoting
        # A member of a `str` enum is written as its value, which `str` would not give.
        text = str.__str__(value) if isinstance(value, str) else "" if value is None else str(value)
        text = self._escape(text, [dialect.escapechar])
        if quoting == QUOTE_NONE:
            return self._escape(text, [quote, *self._separators])
        needs_quotes = (
            quoting == QUOTE_ALL
            or (quoting == QUOTE_NONNUMERIC and not _is_numeric_object(value))
            or (dialect.doublequote and quote in text)
            or any([char in text for char in self._separators])
        )
        text = text.replace(quote, quote * 2) if dialect.doublequote else self._escape(text, quote)
        return quote + text + quote if needs_quotes else text

    def writerow(self, row, /):
        """Writes one row."""
        try:
            values = iter(row)
        except TypeError:
            raise Error(f"iterable expected, not {type(row).__name__}") from None
        fields = [self._field(value) for value in values]
        if fields == [""]:
            if self.dialect.quoting == QUOTE_NONE:
                raise Error("single empty field record must be quoted")
            fields = [self.dialect.quotechar * 2]
        return self._file.write(self.dialect.delimiter.join(fields) + self.dialect.lineterminator)

    def writerows(self, rows, /):
        """Writes each row."""
        for row in rows:
            self.writerow(row)


class DictReader:
    """Reads rows as dicts, keyed by fieldnames or by the first row."""

    def __init__(self, f, fieldnames=None, restkey=None, restval=None, dialect="excel", **options):
        self.reader = reader(f, dialect, **options)
        self.restkey = restkey
        self.restval = restval
        self._fieldnames = fieldnames

    @property
    def fieldnames(self):
        """The keys of each row."""
        if self._fieldnames is None:
            self._fieldnames = next(self.reader, None)
        return self._fieldnames

    @fieldnames.setter
    def fieldnames(self, names):
        self._fieldnames = names

    @property
    def line_num(self):
        """How many lines have been read."""
        return self.reader.line_num

    def __iter__(self):
        return self

    def __next__(self):
        names, row = self.fieldnames, []
        while not row:
            row = next(self.reader)
        record = dict(zip(names, row))
        if len(row) > len(names):
            record[self.restkey] = row[len(names) :]
        for name in names[len(row) :]:
            record[name] = self.restval
        return record


class DictWriter:
    """Writes dicts as rows, in the order of fieldnames."""

    def __init__(self, f, fieldnames, restval="", extrasaction="raise", dialect="excel", **options):
        if extrasaction not in ("raise", "ignore"):
            raise ValueError(f"extrasaction ({extrasaction}) must be 'raise' or 'ignore'")
        self.writer = writer(f, dialect, **options)
        self.fieldnames = list(fieldnames)
        self.restval = restval
        self.extrasaction = extrasaction

    def writeheader(self):
        """Writes the field names as a row."""
        return self.writer.writerow(self.fieldnames)

    def writerow(self, rowdict):
        """Writes one dict."""
        if self.extrasaction == "raise":
            if extra := [repr(key) for key in rowdict.keys() if key not in self.fieldnames]:
                raise ValueError("dict contains fields not in fieldnames: " + ", ".join(extra))
        return self.writer.writerow([rowdict.get(name, self.restval) for name in self.fieldnames])

    def writerows(self, rowdicts):
        """Writes each dict."""
        for rowdict in rowdicts:
            self.writerow(rowdict)


def _sampled_rows(sample, dialect):
    lines = sample.splitlines(keepends=True)
    # A sample is usually cut off in the middle of a line.
    if len(lines) > 2 and not sample.endswith(("\n", "\r")):
        lines.pop()
    return [row for row in reader(lines, dialect) if any(row)]


def _table_in(rows):
    """The rows that have the commonest number of fields. A title or a footer has another."""
    widths = [len(row) for row in rows]
    width = max(set(widths), key=lambda each: (widths.count(each), each), default=0)
    return [row for row in rows if len(row) == width]


def _has_stray_quote(field):
    return field.endswith('"') and field.count('"') == 1 and not field[-2:-1].isdigit()


def _is_number(text):
    try:
        float(text)
    except ValueError:
        return False
    return True


class Sniffer:
    """Guesses how a sample is written. The delimiter is the one that makes the longest table of it."""

    def sniff(self, sample, delimiters=None):
        """A dialect for the sample."""
        best, most = None, 0
        for delimiter in sorted(delimiters or ",\t;| :", key=lambda each: (",\t;| :" + each).find(each)):
            spaced = delimiter != " " and sample.count(delimiter) == sample.count(delimiter + " ")
            single = '"' not in sample and f"'{delimiter}{' ' * spaced}'" in sample
            options = {"delimiter": delimiter, "skipinitialspace": spaced, "quotechar": "'" if single else '"'}
            dialect = _settle(excel, options)
            rows = _sampled_rows(sample, dialect)
            # The wrong delimiter cuts through quoted fields, and leaves their quotes unpaired.
            table = [row for row in _table_in(rows) if not any(map(_has_stray_quote, row))] or _table_in(rows)[:1]
            # Prose has spaces and colons, so those must divide every line alike.
            least = len(rows) if delimiter in " :" and not delimiters else len(rows) / 2
            is_better = len(table) > most and not (best and delimiter in " :")
            if is_better and len(table) >= least and len(table[0]) > 1:
                best, most = dialect, len(table)
        if best is None:
            raise Error("Could not determine delimiter")
        return best

    def has_header(self, sample):
        """Whether the table's first row is unlike the others, in being text or in its lengths."""
        header, *rows = _table_in(_sampled_rows(sample, self.sniff(sample)))[:22]
        votes = 0
        for at, title in enumerate(header):
            kinds = {"number" if _is_number(row[at]) else len(row[at]) for row in rows}
            if len(kinds) <= 1:
                is_alike = _is_number(title) if kinds == {"number"} else kinds == {len(title)}
                votes += -1 if is_alike else 1
        return votes > 0
