"""Text and bytes in memory, read and written as files are."""

from _file_protocol import File as _File, Writer as _Writer

SEEK_SET, SEEK_CUR, SEEK_END = 0, 1, 2
_WINDOW = 128


class UnsupportedOperation(OSError):
    """Raised for an operation that a stream does not have."""


class _MemoryStream(_File):
    # Writes at the end are kept as pieces until something is read, so building stays linear.

    def __init__(self, empty):
        self.closed = False
        self._empty = empty
        self._pieces = [empty]
        self._size = self._position = 0

    def _require_open(self):
        if self.closed:
            raise ValueError("I/O operation on closed file" + ("." if self._empty == b"" else ""))

    def getvalue(self):
        """Everything in the stream, wherever the position is."""
        self._require_open()
        if len(self._pieces) > 1:
            self._pieces = [self._empty.join(self._pieces)]
        return self._pieces[0]

    def _store(self, data):
        self._require_open()
        start, end = self._position, self._position + len(data)
        if start == self._size:
            self._pieces.append(data)
        elif data:
            content = self.getvalue()
            before = content[:start].ljust(start, "\0" if self._empty == "" else b"\0")
            self._pieces = [before, data, content[end:]]
        if data:
            self._position, self._size = end, max(end, self._size)

    def read(self, size=-1, /):
        """Reads up to size items, or all the rest."""
        end = None if size is None or size < 0 else self._position + size
        data = self.getvalue()[self._position : end]
        self._position += len(data)
        return data

    def readline(self, size=-1, /):
        """Reads one line, with its ending."""
        length = max(self._line_end(self.getvalue(), self._position) - self._position, 0)
        return self.read(length if size is None or size < 0 else min(size, length))

    def seek(self, offset, whence=SEEK_SET, /):
        """Moves the position, and returns it."""
        self._require_open()
        if whence not in (SEEK_SET, SEEK_CUR, SEEK_END):
            raise ValueError(f"Invalid whence ({whence}, should be 0, 1 or 2)")
        if whence == SEEK_SET and offset < 0:
            raise ValueError(f"Negative seek position {offset}")
        self._position = max(offset + (0, self._position, self._size)[whence], 0)
        return self._position

    def tell(self):
        """The position."""
        self._require_open()
        return self._position

    def truncate(self, size=None, /):
        """Cuts the stream at size, or at the position."""
        size = self._position if size is None else size
        if size < 0:
            raise ValueError(f"Negative size value {size}")
        self._pieces = [self.getvalue()[:size]]
        self._size = min(size, self._size)
        return size

    def close(self):
        """Discards the content. Any later use fails."""
        self.closed = True
        self._pieces = []

    def readable(self):
        """Always true."""
        return True

    writable = seekable = readable

    def __enter__(self):
        self._require_open()
        return self


class StringIO(_MemoryStream):
    """A text file in memory."""

    def __init__(self, initial_value="", newline="\n"):
        if not (initial_value is None or isinstance(initial_value, str)):
            kind = type(initial_value).__name__
            raise TypeError(f"initial_value must be str or None, not {kind}")
        if newline not in (None, "", "\n", "\r", "\r\n"):
            raise ValueError(f"illegal newline value: {newline!r}")
        super().__init__("")
        self._newline = newline
        self.write(initial_value or "")
        self._position = 0

    def write(self, text, /):
        """Writes text, and returns its length."""
        if not isinstance(text, str):
            raise TypeError(f"string argument expected, got '{type(text).__name__}'")
        if self._newline is None:
            self._store(text.replace("\r\n", "\n").replace("\r", "\n"))
        elif self._newline in ("", "\n"):
            self._store(text)
        else:
            self._store(text.replace("\n", self._newline))
        return len(text)

    def _line_end(self, content, start):
        if self._newline == "":
            return self._any_line_end(content, start)
        ending = self._newline or "\n"
        found = content.find(ending, start)
        return self._size if found < 0 else found + len(ending)

    def _any_line_end(self, content, start):
        # In windows, or each line would search to the end for the ending that the text lacks.
        for at in range(start, self._size, _WINDOW):
            found = content[at : at + _WINDOW].replace("\r", "\n").find("\n")
            if found >= 0:
                end = at + found
                return end + (2 if content[end : end + 2] == "\r\n" else 1)
        return self._size


class BytesIO(_MemoryStream):
    """A binary file in memory."""

    def __init__(self, initial_bytes=b""):
        super().__init__(b"")
        self.write(initial_bytes or b"")
        self._position = 0

    def write(self, data, /):
        """Writes bytes, and returns how many."""
        data = bytes(data) if isinstance(data, bytearray) else data
        if not isinstance(data, bytes):
            raise TypeError(f"a bytes-like object is required, not '{type(data).__name__}'")
        self._store(data)
        return len(data)

    def _line_end(self, content, start):
        return content.find(b"\n", start) + 1 or self._size


class _TextWriter(_Writer):
    def __init__(self, buffer, encoding, errors, newline):
        self.buffer, self.encoding, self.errors = buffer, encoding, errors
        self._newline = newline or "\n"
        self._written_mark = b""

    def write(self, text, /):
        if not isinstance(text, str):
            raise TypeError(f"write() argument must be str, not {type(text).__name__}")
        data = text.replace("\n", self._newline).encode(self.encoding, self.errors)
        # Some encodings start with a byte order mark, which belongs only before the first text.
        self.buffer.write(data.removeprefix(self._written_mark))
        self._written_mark = "".encode(self.encoding)
        return len(text)

    def flush(self):
        self.buffer.flush()

    def detach(self):
        return self.buffer

    def close(self):
        self.buffer.close()


def TextIOWrapper(buffer, encoding="utf-8", errors="strict", newline=None, line_buffering=False, write_through=False):
    """Reads the rest of a binary file as text, or writes text at its end."""
    if hasattr(buffer, "readable") and not buffer.readable():
        return _TextWriter(buffer, encoding or "utf-8", errors or "strict", newline)

    def refuse(text):
        raise UnsupportedOperation("a TextIOWrapper can write only at the end of a file")

    data = buffer.read()
    stream = StringIO(data.decode(encoding or "utf-8", errors or "strict"), newline)
    writer = _TextWriter(buffer, encoding or "utf-8", errors or "strict", newline)
    stream.write = refuse if data else writer.write
    stream.buffer, stream.detach = buffer, writer.detach
    return stream
