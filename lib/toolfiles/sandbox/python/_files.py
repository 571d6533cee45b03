"""The builtin open(). No descriptor is held: a file is read whole, and written by appending."""
import _host
import io

_REASONS = {
    1: "Operation not permitted",
    2: "No such file or directory",
    13: "Permission denied",
    17: "File exists",
    20: "Not a directory",
    21: "Is a directory",
    28: "No space left on device",
    30: "Read-only file system",
}


def _ask(call, name, *args):
    try:
        return _host.ask(call, name, *args)
    except OSError as error:
        if error.errno not in _REASONS:
            raise
        raise type(error)(error.errno, _REASONS[error.errno], name) from None


class _Text(io.StringIO):
    def __init__(self, text, newline):
        # Given another ending, StringIO would put it in place of each "\n".
        super().__init__(text, None if newline is None else "")
        self._newline = newline

    def seek(self, offset, whence=0):
        if whence != 0 and offset != 0:
            raise io.UnsupportedOperation("can't do nonzero relative seeks")
        return super().seek(offset, whence)


class _File:
    def __init__(self, name, mode, encoding, errors, newline):
        self.name, self.mode, self.closed = name, mode, False
        self.encoding, self.errors, self._newline = encoding, errors, newline

    def _require_open(self):
        if self.closed:
            raise ValueError("I/O operation on closed file.")

    def _refuse(self, ability):
        self._require_open()
        raise io.UnsupportedOperation(f"not {ability}")

    def read(self, size=-1, /):
        self._refuse("readable")

    readline = read

    def readlines(self, hint=-1, /):
        lines, size = [], 0
        for line in self:
            lines.append(line)
            size += len(line)
            if hint is not None and 0 < hint < size:
                break
        return lines

    def write(self, data, /):
        self._refuse("writable")

    def writelines(self, lines, /):
        self._require_open()
        for line in lines:
            self.write(line)

    def seek(self, offset, whence=0, /):
        self._refuse("seekable")

    def readable(self):
        return "r" in self.mode

    seekable = readable

    def writable(self):
        return not self.readable()

    def flush(self):
        self._require_open()
        if self.writable():
            _host.flush(self.name)

    def close(self):
        if not self.closed:
            try:
                self.flush()
            finally:
                self.closed = True

    def __iter__(self):
        self._require_open()
        return self

    def __next__(self):
        line = self.readline()
        if not line:
            raise StopIteration
        return line

    def __enter__(self):
        self._require_open()
        return self

    def __exit__(self, kind, error, traceback):
        self.close()

    def __repr__(self):
        return f"<file name={self.name!r} mode={self.mode!r}>"


class _Reader(_File):
    def __init__(self, *settings):
        super().__init__(*settings)
        self._content = _ask("read", self.name)
        self._decoded = None

    def _stream(self):
        # It is reading, and not opening, that raises UnicodeDecodeError.
        self._require_open()
        if self._decoded is None:
            if self.encoding is None:
                self._decoded = io.BytesIO(self._content)
            else:
                text = self._content.decode(self.encoding, self.errors)
                self._decoded = _Text(text, self._newline)
            self._content = None
        return self._decoded

    def read(self, size=-1, /):
        return self._stream().read(size)

    def readline(self, size=-1, /):
        return self._stream().readline(size)

    def seek(self, offset, whence=0, /):
        return self._stream().seek(offset, whence)

    def tell(self):
        return self._stream().tell()

    def close(self):
        super().close()
        self._content = self._decoded = None


class _Writer(_File):
    def __init__(self, *settings):
        super().__init__(*settings)
        self._byte_order_mark = "".encode(self.encoding) if self.encoding else b""
        _ask("write", self.name, b"", "a" if "a" in self.mode else "wx" if "x" in self.mode else "w")
        self._position = None if "a" in self.mode else 0

    def tell(self):
        self._require_open()
        if self._position is None:
            self._position = _ask("stat", self.name)["size"]
        return self._position

    def _encode(self, text):
        if not isinstance(text, str):
            raise TypeError(f"write() argument must be str, not {type(text).__name__}")
        if self._newline in ("\r", "\r\n"):
            text = text.replace("\n", self._newline)
        data = text.encode(self.encoding, self.errors)
        if self._byte_order_mark and self.tell() > 0:
            return data[len(self._byte_order_mark):]
        return data

    def write(self, data, /):
        self._require_open()
        encoded = self._encode(data) if self.encoding else data
        if not isinstance(encoded, (bytes, bytearray)):
            raise TypeError(f"a bytes-like object is required, not '{type(data).__name__}'")
        _host.append(self.name, encoded)
        if self._position is not None:
            self._position += len(encoded)
        return len(data)


def _name_of(file):
    name = file.__fspath__() if hasattr(file, "__fspath__") else file
    if isinstance(name, bytes):
        name = name.decode()
    if not isinstance(name, str):
        raise TypeError(f"expected str, bytes or os.PathLike object, not {type(file).__name__}")
    if "\0" in name:
        raise ValueError("embedded null byte")
    return name


def _check_mode(mode):
    if not isinstance(mode, str):
        raise TypeError(f"open() argument 'mode' must be str, not {type(mode).__name__}")
    letters = set(mode)
    if len(letters) < len(mode) or letters - set("rwaxbt+"):
        raise ValueError(f"invalid mode: {mode!r}")
    if "b" in letters and "t" in letters:
        raise ValueError("can't have text and binary mode at once")
    if len(letters & set("rwax")) != 1:
        raise ValueError("must have exactly one of create/read/write/append mode")
    if "+" in letters:
        raise io.UnsupportedOperation(
            f"mode {mode!r} is not supported: read the file, then open it again to write"
        )


def open(file, mode="r", buffering=-1, encoding=None, errors=None, newline=None):
    name = _name_of(file)
    _check_mode(mode)
    if "b" in mode:
        given = {"an encoding": encoding, "an errors": errors, "a newline": newline}
        for option, value in given.items():
            if value is not None:
                raise ValueError(f"binary mode doesn't take {option} argument")
    else:
        if newline not in (None, "", "\n", "\r", "\r\n"):
            raise ValueError(f"illegal newline value: {newline}")
        encoding, errors = encoding or "utf-8", errors or "strict"
        # An unknown encoding is refused before a file is emptied for it.
        "".encode(encoding)
    return (_Reader if "r" in mode else _Writer)(name, mode, encoding, errors, newline)
