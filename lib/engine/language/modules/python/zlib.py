"""Deflate compression, and the CRC-32 and Adler-32 checksums."""

from _deflate import adler32, crc32, deflater as _deflater, inflater as _inflater
from _streams import as_bytes as _as_bytes

MAX_WBITS, DEFLATED, DEF_MEM_LEVEL, DEF_BUF_SIZE = 15, 8, 8, 16384
Z_NO_COMPRESSION, Z_BEST_SPEED, Z_BEST_COMPRESSION, Z_DEFAULT_COMPRESSION = 0, 1, 9, -1
Z_DEFAULT_STRATEGY, Z_FILTERED, Z_HUFFMAN_ONLY, Z_RLE, Z_FIXED = range(5)
Z_NO_FLUSH, Z_PARTIAL_FLUSH, Z_SYNC_FLUSH, Z_FULL_FLUSH, Z_FINISH, Z_BLOCK = range(6)
_STREAM_END, _NEEDS_DICTIONARY, _NO_PROGRESS = 1, 2, -5
_REASONS = {
    -2: "inconsistent stream state",
    -3: "invalid input data",
    _NO_PROGRESS: "incomplete or truncated stream",
}


class error(Exception):
    """Raised for data that cannot be decompressed."""


def _failure(status, doing, message=None):
    reason = message or _REASONS.get(status)
    return error(f"Error {status} while {doing}" + (f": {reason}" if reason else ""))


class _Compress:
    def __init__(self, stream):
        self._stream = stream

    def _run(self, data, mode, doing):
        parts, offset, is_full = [], 0, bool(mode)
        while offset < len(data) or is_full:
            if self._stream is None:
                raise _failure(-2, doing)
            part, offset, status, _, is_full = self._stream.step(data, offset, mode)
            if status < 0 and status != _NO_PROGRESS:
                raise _failure(status, doing)
            parts.append(part)
            if status == _STREAM_END:
                self._stream = None
                break
        return b"".join(parts)

    def compress(self, data, /):
        return self._run(_as_bytes(data), Z_NO_FLUSH, "compressing data")

    def flush(self, mode=Z_FINISH, /):
        return self._run(b"", mode, "flushing")


class _Decompress:
    def __init__(self, wbits, zdict):
        self._stream = _inflater(wbits)
        self._zdict = zdict
        self.eof = False
        self.unused_data = self.unconsumed_tail = b""
        if zdict and wbits < 0:
            self._stream.set_dictionary(zdict)

    def decompress(self, data, /, max_length=0):
        if max_length < 0:
            raise ValueError("max_length must be non-negative")
        data = _as_bytes(data)
        parts, offset, room = [], 0, max_length or None
        while not self.eof and room != 0:
            part, offset, status, message, is_full = self._stream.step(data, offset, Z_NO_FLUSH, room)
            if status == _NEEDS_DICTIONARY and self._zdict:
                if status := self._stream.set_dictionary(self._zdict):
                    raise _failure(status, "setting zdict")
                continue
            if status not in (0, _STREAM_END, _NO_PROGRESS):
                raise _failure(status, "decompressing data", message)
            parts.append(part)
            room = room and room - len(part)
            self.eof = status == _STREAM_END
            if offset == len(data) and not is_full:
                break
        self.unconsumed_tail = b"" if self.eof else data[offset:]
        if self.eof:
            self.unused_data += data[offset:]
        return b"".join(parts)

    def flush(self, length=DEF_BUF_SIZE, /):
        return self.decompress(self.unconsumed_tail)


def compressobj(level=-1, method=DEFLATED, wbits=MAX_WBITS, memLevel=8, strategy=0, zdict=None):
    """A compressor that takes data in pieces. It has compress(data) and flush()."""
    if method != DEFLATED:
        raise ValueError("Invalid initialization option")
    stream = _deflater(level, wbits, memLevel, strategy)
    if zdict is not None and stream.set_dictionary(zdict):
        raise ValueError("Invalid dictionary")
    return _Compress(stream)


def decompressobj(wbits=MAX_WBITS, zdict=b""):
    """A decompressor that takes data in pieces. Its decompress(data, max_length) can stop early."""
    return _Decompress(wbits, _as_bytes(zdict))


def compress(data, /, level=-1, wbits=MAX_WBITS):
    """Compresses bytes. wbits is 15 for a zlib header, -15 for none, and 31 for gzip's."""
    try:
        compressor = compressobj(level, DEFLATED, wbits)
    except ValueError:
        raise error("Bad compression level") from None
    return compressor.compress(data) + compressor.flush()


def decompress(data, /, wbits=MAX_WBITS, bufsize=DEF_BUF_SIZE):
    """Decompresses bytes. wbits is as for compress, or 47 to accept either header."""
    try:
        decompressor = decompressobj(wbits)
    except ValueError:
        raise _failure(-2, "preparing to decompress data") from None
    content = decompressor.decompress(data)
    if not decompressor.eof:
        raise _failure(_NO_PROGRESS, "decompressing data")
    return content
