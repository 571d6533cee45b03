"""Reads and writes the gzip format, in memory."""

import io as _io
import time as _time
import zlib as _zlib
from _streams import Stream as _Stream, as_bytes as _as_bytes, file_object as _file_object

READ, WRITE = 1, 2
_MAGIC = b"\x1f\x8b"
_HAS_CRC, _HAS_EXTRA, _HAS_NAME, _HAS_COMMENT = 2, 4, 8, 16
_PIECE = 16 * 1024
_CUT_SHORT = "Compressed file ended before the end-of-stream marker was reached"


class BadGzipFile(OSError):
    """Raised for data that is not gzip, or is damaged."""


def _four_bytes(number):
    return (number & 0xFFFFFFFF).to_bytes(4, "little")


class GzipFile(_Stream):
    """A gzip file on top of fileobj, such as an io.BytesIO. filename only goes into the header."""

    def __init__(self, filename=None, mode=None, compresslevel=9, fileobj=None, mtime=None):
        if mode and (mode[0] not in "rwax" or "t" in mode):
            raise ValueError(f"Invalid mode: {mode!r}")
        self.fileobj = _file_object(filename or "") if fileobj is None else fileobj
        self.name = filename or ""
        self.mode = WRITE if mode and mode[0] != "r" else READ
        self.mtime = None
        self._open(self.mode == WRITE)
        if self.mode == WRITE:
            self._compressor = _zlib.compressobj(compresslevel, wbits=-15)
            self._crc = 0
            self._write_header(compresslevel, _time.time() if mtime is None else mtime)
        else:
            self._start = self.fileobj.tell() if hasattr(self.fileobj, "tell") else 0
            self._has_read = False

    def _write_header(self, level, mtime):
        name = self.name if isinstance(self.name, str) else self.name.decode("latin-1")
        name = name.rpartition("/")[2].removesuffix(".gz")
        name = name.encode("latin-1") if max(name, default="") <= "\xff" else b""
        self.fileobj.write(_MAGIC + bytes([8, _HAS_NAME if name else 0]) + _four_bytes(int(mtime)))
        self.fileobj.write(bytes([{9: 2, 1: 4}.get(level, 0), 255]) + (name and name + b"\0"))

    def _put(self, data):
        self._crc = _zlib.crc32(data, self._crc)
        self.fileobj.write(self._compressor.compress(data))

    def flush(self, zlib_mode=_zlib.Z_SYNC_FLUSH):
        """Passes on to fileobj all that has been written so far."""
        if self._writes:
            self.fileobj.write(self._compressor.flush(zlib_mode))

    def _finish(self):
        self.fileobj.write(self._compressor.flush() + _four_bytes(self._crc) + _four_bytes(self._position))

    def _packed(self, size):
        """Up to size bytes of the file, starting with those that were read too early."""
        data, self._early = self._early[:size], self._early[size:]
        return data + self.fileobj.read(size - len(data)) if len(data) < size else data

    def _exactly(self, size):
        data = self._packed(size)
        if len(data) < size:
            raise EOFError(_CUT_SHORT)
        return data

    def _read_header(self):
        header = self._exactly(8)
        if header[0] != 8:
            raise BadGzipFile("Unknown compression method")
        flags, self.mtime = header[1], int.from_bytes(header[2:6], "little")
        if flags & _HAS_EXTRA:
            self._exactly(int.from_bytes(self._exactly(2), "little"))
        for text in (_HAS_NAME, _HAS_COMMENT):
            while flags & text and self._exactly(1) != b"\0":
                pass
        if flags & _HAS_CRC:
            self._exactly(2)

    def _member(self):
        decompressor = _zlib.decompressobj(-15)
        crc = size = 0
        while not decompressor.eof:
            packed = decompressor.unconsumed_tail or self._packed(_PIECE)
            piece = decompressor.decompress(packed, 4 * _PIECE)
            if not (packed or piece or decompressor.eof):
                raise EOFError(_CUT_SHORT)
            crc, size = _zlib.crc32(piece, crc), size + len(piece)
            yield piece
        self._early = decompressor.unused_data + self._early
        trailer = self._exactly(8)
        if trailer[:4] != _four_bytes(crc):
            raise BadGzipFile("CRC check failed")
        if trailer[4:] != _four_bytes(size):
            raise BadGzipFile("Incorrect length of data produced")

    def _pieces(self):
        if self._has_read:
            self.fileobj.seek(self._start)
        self._has_read, self._early = True, b""
        # A file may be several members, with zeros between them.
        magic = self._packed(2)
        while magic:
            if magic != _MAGIC:
                raise BadGzipFile(f"Not a gzipped file ({magic!r})")
            self._read_header()
            yield from self._member()
            while (magic := self._packed(1)) == b"\0":
                pass
            magic += self._packed(1)


def open(filename, mode="rb", compresslevel=9, encoding=None, errors=None, newline=None):
    """Opens a file object as gzip. The modes "rt" and "wt" are for text."""
    if "t" in mode and "b" in mode:
        raise ValueError(f"Invalid mode: {mode!r}")
    file = GzipFile(None, mode.replace("t", ""), compresslevel, _file_object(filename))
    return _io.TextIOWrapper(file, encoding, errors, newline) if "t" in mode else file


def compress(data, compresslevel=9, *, mtime=None):
    """Compresses bytes. The header holds the time now, unless mtime is given."""
    if mtime == 0:
        return _zlib.compress(data, compresslevel, 31)
    packed = _io.BytesIO()
    with GzipFile(None, "wb", compresslevel, packed, mtime) as file:
        file.write(data)
    return packed.getvalue()


def decompress(data):
    """Decompresses bytes."""
    return GzipFile(fileobj=_io.BytesIO(_as_bytes(data))).read()
