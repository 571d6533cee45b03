"""Reads and writes zip archives, in memory."""

import time as _time
import zlib as _zlib
import _zip_records as _records
from _streams import Stream as _Stream, as_bytes as _as_bytes, file_object as _file_object
from _zip_records import BadZipFile, ZipInfo

ZIP_STORED, ZIP_DEFLATED, ZIP_BZIP2, ZIP_LZMA = 0, 8, 12, 14
BadZipfile = error = BadZipFile
_PIECE = 16 * 1024
_MOST_MEMBERS = 0xFFFF
_ENCRYPTED = 1
_DIRECTORY = 0x10


class LargeZipFile(Exception):
    """Raised on writing more than 65,535 members."""


def _check_method(method):
    if method not in (ZIP_STORED, ZIP_DEFLATED):
        raise NotImplementedError("That compression method is not supported")


def is_zipfile(filename):
    """Whether a file object ends as a zip archive does."""
    return _records.find_directory(_file_object(filename)) is not None


class ZipExtFile(_Stream):
    """A member that is open for reading."""

    def __init__(self, file, info, offset):
        self.name, self.mode = info.filename, "r"
        self._file, self._info, self._offset = file, info, offset
        self._open(False)

    def _packed(self):
        at, end = self._offset, self._offset + self._info.compress_size
        while at < end:
            # Another member may have been read meanwhile.
            self._file.seek(at)
            packed = self._file.read(min(end - at, _PIECE))
            if not packed:
                raise EOFError
            at += len(packed)
            yield packed

    def _inflated(self):
        decompressor = _zlib.decompressobj(-15)
        for packed in self._packed():
            while piece := decompressor.decompress(packed, 4 * _PIECE):
                yield piece
                packed = decompressor.unconsumed_tail
            if decompressor.eof:
                return

    def _pieces(self):
        # No more than file_size comes out, so a script that has checked it can rely on it.
        info = self._info
        left, crc, last = info.file_size, 0, b""
        for piece in self._inflated() if info.compress_type else self._packed():
            piece = piece[:left]
            left, crc = left - len(piece), _zlib.crc32(piece, crc)
            if left == 0:
                last = piece
                break
            yield piece
        if crc != info.CRC:
            raise BadZipFile(f"Bad CRC-32 for file {self.name!r}")
        yield last


class _MemberWriter(_Stream):
    # The header holds the sizes, so the content is kept until they are known.

    def __init__(self, archive, info):
        self._archive, self._info = archive, info
        self._parts, self._crc = [], 0
        level = -1 if info._compresslevel is None else info._compresslevel
        self._compressor = _zlib.compressobj(level, wbits=-15) if info.compress_type else None
        self._open(True)

    def _put(self, data):
        self._crc = _zlib.crc32(data, self._crc)
        if packed := self._compressor.compress(data) if self._compressor else data:
            self._parts.append(packed)

    def _finish(self):
        packed = b"".join(self._parts + [self._compressor.flush() if self._compressor else b""])
        info = self._info
        info.CRC, info.file_size, info.compress_size = self._crc, self._position, len(packed)
        self._archive._add(info, packed)


class ZipFile:
    """A zip archive in a file object, such as an io.BytesIO. mode is "r", "w" or "a"."""

    def __init__(
        self,
        file,
        mode="r",
        compression=ZIP_STORED,
        allowZip64=True,
        compresslevel=None,
        *,
        strict_timestamps=True,
        metadata_encoding=None,
    ):
        if mode not in ("r", "w", "x", "a"):
            raise ValueError("ZipFile requires mode 'r', 'w', 'x', or 'a'")
        _check_method(compression)
        self.fp, self.filename, self.mode = _file_object(file), None, mode
        self.compression, self.compresslevel = compression, compresslevel
        self.metadata_encoding = metadata_encoding
        self.filelist, self.NameToInfo, self.comment = [], {}, b""
        self._is_writing = False
        found = _records.find_directory(file) if mode in "ra" else None
        if found:
            self._end, size, claimed, self.comment = found
            for info in _records.read_directory(file, self._end, size, claimed, metadata_encoding):
                self._list(info)
        elif mode == "r":
            raise BadZipFile("File is not a zip file")
        else:
            self._end = file.tell()

    def _list(self, info):
        self.filelist.append(info)
        self.NameToInfo[info.filename] = info

    def _add(self, info, packed):
        self._is_writing = False
        info.header_offset = self._end
        self.fp.seek(self._end)
        self.fp.write(_records.local_header(info))
        self.fp.write(packed)
        self._end = self.fp.tell()
        self._list(info)

    def namelist(self):
        """The names of the members."""
        return [info.filename for info in self.filelist]

    def infolist(self):
        """A ZipInfo for each member."""
        return self.filelist

    def getinfo(self, name):
        """The ZipInfo of the member with a name."""
        if name not in self.NameToInfo:
            raise KeyError(f"There is no item named {name!r} in the archive")
        return self.NameToInfo[name]

    def _new_info(self, name, *date_time):
        info = ZipInfo(name, *date_time)
        info.compress_type, info._compresslevel = self.compression, self.compresslevel
        return info

    def _check_writable(self):
        if self.fp is None:
            raise ValueError("Attempt to write to ZIP archive that was already closed")
        if self.mode == "r":
            raise ValueError("write() requires mode 'w', 'x', or 'a'")
        if self._is_writing:
            raise ValueError("Can't write to ZIP archive while an open writing handle exists.")
        if len(self.filelist) >= _MOST_MEMBERS:
            raise LargeZipFile("Files count would require ZIP64 extensions")

    def _writer(self, info):
        self._check_writable()
        _check_method(info.compress_type)
        info.flag_bits, info.external_attr = 0, info.external_attr or 0o600 << 16
        writer = _MemberWriter(self, info)
        self._is_writing = True
        return writer

    def open(self, name, mode="r", pwd=None, *, force_zip64=False):
        """A member as a binary file object, to read or, with mode "w", to write."""
        if mode not in ("r", "w"):
            raise ValueError('open() requires mode "r" or "w"')
        if self.fp is None:
            raise ValueError("Attempt to use ZIP archive that was already closed")
        if mode == "w":
            return self._writer(name if isinstance(name, ZipInfo) else self._new_info(name))
        info = name if isinstance(name, ZipInfo) else self.getinfo(name)
        if info.flag_bits & _ENCRYPTED:
            if pwd:
                raise NotImplementedError("encrypted members are not supported")
            raise RuntimeError(f"File {name!r} is encrypted, password required for extraction")
        _check_method(info.compress_type)
        return ZipExtFile(self.fp, info, _records.content_offset(self.fp, info, self.metadata_encoding))

    def read(self, name, pwd=None):
        """The bytes of a member."""
        return self.open(name, "r", pwd).read()

    def testzip(self):
        """The name of the first damaged member, or None."""
        for info in self.filelist:
            try:
                self.open(info).seek(0, 2)
            except BadZipFile:
                return info.filename
        return None

    def writestr(self, zinfo_or_arcname, data, compress_type=None, compresslevel=None):
        """Adds a member that holds bytes, or a str as UTF-8. Given a name, it is dated now."""
        data = data.encode() if isinstance(data, str) else _as_bytes(data)
        info = zinfo_or_arcname
        if not isinstance(info, ZipInfo):
            info = self._new_info(info, tuple(_time.localtime())[:6])
            if info.is_dir():
                info.external_attr = 0o40775 << 16 | _DIRECTORY
        if compress_type is not None:
            info.compress_type = compress_type
        if compresslevel is not None:
            info._compresslevel = compresslevel
        with self._writer(info) as member:
            member.write(data)

    def mkdir(self, zinfo_or_directory_name, mode=0o777):
        """Adds a directory."""
        self._check_writable()
        info = zinfo_or_directory_name
        if not isinstance(info, ZipInfo):
            info = ZipInfo(info.removesuffix("/") + "/")
            info.external_attr = (0o40000 | mode) << 16 | _DIRECTORY
        info.CRC = 0
        self._add(info, b"")

    def close(self):
        """Writes the directory. An archive that was written is complete only after this."""
        if self._is_writing:
            raise ValueError(
                "Can't close the ZIP file while there is an open writing handle on it. "
                "Close the writing handle before closing the zip."
            )
        file, self.fp = self.fp, None
        if file is not None and self.mode != "r":
            file.seek(self._end)
            file.write(_records.directory(self.filelist, self._end, _as_bytes(self.comment)[:0xFFFF]))
            if self.mode == "a":
                file.truncate()

    def __enter__(self):
        return self

    def __exit__(self, kind, error, traceback):
        self.close()
