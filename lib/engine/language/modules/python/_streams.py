"""What the file objects of gzip and zipfile have in common."""

from _file_protocol import File
from io import UnsupportedOperation


def file_object(file):
    if isinstance(file, (str, bytes)):
        raise FileNotFoundError("a script has no files: pass a file object, such as io.BytesIO(data)")
    return file


def as_bytes(data):
    if not isinstance(data, (bytes, bytearray)):
        raise TypeError(f"a bytes-like object is required, not '{type(data).__name__}'")
    return data if type(data) is bytes else bytes(data)


class Stream(File):
    """A binary file that is either read or written. Reading unpacks only as much as is asked for.

    A subclass has _pieces, a generator of the content, or _put and _finish.
    """

    closed = True

    def _open(self, writes):
        self.closed = False
        self._writes = writes
        self._rewind()

    def _rewind(self):
        self._source = None
        self._piece = b""
        self._used = self._position = 0

    def _require(self, writes):
        if self.closed:
            raise ValueError("I/O operation on closed file.")
        if writes != self._writes:
            raise UnsupportedOperation("write" if writes else "read")

    def _has_more(self):
        self._source = self._source or self._pieces()
        while self._used == len(self._piece):
            piece = next(self._source, None)
            if piece is None:
                return False
            self._piece, self._used = piece, 0
        return True

    def _take(self, size, is_line):
        self._require(False)
        left = -1 if size is None or size < 0 else size
        parts = []
        while left and self._has_more():
            end = len(self._piece) if left < 0 else min(self._used + left, len(self._piece))
            line_end = self._piece.find(b"\n", self._used, end) + 1 if is_line else 0
            part = self._piece[self._used : line_end or end]
            parts.append(part)
            self._used += len(part)
            self._position += len(part)
            left = 0 if line_end else left - len(part)
        return b"".join(parts)

    def read(self, size=-1):
        """Reads up to size bytes, or all the rest."""
        return self._take(size, False)

    read1 = read

    def readline(self, size=-1):
        """Reads one line, with its ending."""
        return self._take(size, True)

    def peek(self, size=1):
        """Some of the bytes that come next, without moving past them."""
        self._require(False)
        return self._piece[self._used :] if self._has_more() else b""

    def seek(self, offset, whence=0):
        """Moves the position of a file that is being read, and returns it."""
        self._require(False)
        while whence == 2 and self.read(65536):
            pass
        target = offset + (self._position if whence else 0)
        if target < self._position:
            self._rewind()
        while target > self._position and self.read(min(target - self._position, 65536)):
            pass
        return self._position

    def tell(self):
        """The position in the unpacked content."""
        return self._position

    def write(self, data):
        """Writes bytes, and returns how many."""
        self._require(True)
        data = as_bytes(data)
        self._put(data)
        self._position += len(data)
        return len(data)

    def close(self):
        """Ends the file. What was written is complete only after this."""
        if not self.closed:
            self.closed = True
            if self._writes:
                self._finish()

    def readable(self):
        """Whether it was opened for reading."""
        return not self._writes

    seekable = readable

    def writable(self):
        """Whether it was opened for writing."""
        return self._writes
