"""The headers and the directory of a zip archive, as PKWARE's APPNOTE.TXT lays them out."""

from struct import Struct

_LOCAL = Struct("<4s5H3L2H")
_CENTRAL = Struct("<4s4B4H3L5H2L")
_END = Struct("<4s4H2LH")
_END_64 = Struct("<4sQ2H2L4Q")
_LOCATOR_SIZE = 20
_UTF8_FLAG = 0x800
_IN_ZIP64 = 0xFFFFFFFF
_CP437 = dict(
    enumerate(
        "ÇüéâäàåçêëèïîìÄÅÉæÆôöòûùÿÖÜ¢£¥₧ƒáíóúñÑªº¿⌐¬½¼¡«»░▒▓│┤╡╢╖╕╣║╗╝╜╛┐"
        "└┴┬├─┼╞╟╚╔╩╦╠═╬╧╨╤╥╙╘╒╓╫╪┘┌█▄▌▐▀αßΓπΣσµτΦΘΩδ∞φε∩≡±≥≤⌠⌡÷≈°∙·√ⁿ²■\xa0",
        128,
    )
)


class BadZipFile(Exception):
    """Raised for data that is not a zip archive, or is damaged."""

    __module__ = "zipfile"


class ZipInfo:
    """One member of an archive: its filename, date_time, file_size, compress_size and CRC."""

    __module__ = "zipfile"

    def __init__(self, filename="NoName", date_time=(1980, 1, 1, 0, 0, 0)):
        if date_time[0] < 1980:
            raise ValueError("ZIP does not support timestamps before 1980")
        self.orig_filename = filename
        self.filename = filename.partition("\0")[0]
        self.date_time = date_time
        self.comment = self.extra = b""
        self.create_system, self.create_version, self.extract_version = 3, 20, 20
        self.compress_type = self.flag_bits = self.reserved = self.volume = 0
        self.internal_attr = self.external_attr = self.file_size = self.compress_size = 0
        self._compresslevel = None

    def is_dir(self):
        """Whether the member is a directory."""
        return self.filename.endswith("/")

    def __repr__(self):
        text = f"<ZipInfo filename={self.filename!r}"
        if self.compress_type:
            method = {8: "deflate", 12: "bzip2", 14: "lzma"}.get(self.compress_type, self.compress_type)
            text += f" compress_type={method}"
        if mode := self.external_attr >> 16:
            rights = "".join(char if mode & 256 >> at else "-" for at, char in enumerate("rwx" * 3))
            kind = {4: "d", 8: "-", 10: "l"}.get(mode >> 12, "?")
            text += f" filemode='{kind}{rights}'"
        if self.external_attr & 0xFFFF:
            text += f" external_attr={self.external_attr & 0xFFFF:#x}"
        if self.file_size or not self.is_dir():
            text += f" file_size={self.file_size}"
        if (self.compress_size or not self.is_dir()) and (
            self.compress_type or self.compress_size != self.file_size
        ):
            text += f" compress_size={self.compress_size}"
        return text + ">"


def _name(data, flags, encoding):
    if flags & _UTF8_FLAG:
        return data.decode()
    return data.decode(encoding) if encoding else data.decode("latin-1").translate(_CP437)


def _shared_fields(info):
    """The name, and the fields that a member's two headers both have."""
    name = info.filename.encode()
    flags = info.flag_bits | (0 if name.isascii() else _UTF8_FLAG)
    year, month, day, hour, minute, second = info.date_time[:6]
    time, date = hour << 11 | minute << 5 | second // 2, (year - 1980) << 9 | month << 5 | day
    sizes = info.compress_size, info.file_size, len(name), len(info.extra)
    return name, (flags, info.compress_type, time, date, info.CRC, *sizes)


def local_header(info):
    name, fields = _shared_fields(info)
    return _LOCAL.pack(b"PK\3\4", info.extract_version, *fields) + name + info.extra


def directory(members, offset, comment):
    entries = []
    for info in members:
        name, fields = _shared_fields(info)
        versions = info.create_version, info.create_system, info.extract_version, info.reserved
        rest = len(info.comment), 0, info.internal_attr, info.external_attr, info.header_offset
        entries += [_CENTRAL.pack(b"PK\1\2", *versions, *fields, *rest), name, info.extra, info.comment]
    listing, count = b"".join(entries), len(members)
    return listing + _END.pack(b"PK\5\6", 0, 0, count, count, len(listing), offset, len(comment)) + comment


def content_offset(file, info, encoding):
    """Checks a member's own header, and gives the offset of what follows it."""
    file.seek(info.header_offset)
    header = file.read(_LOCAL.size)
    if len(header) < _LOCAL.size:
        raise BadZipFile("Truncated file header")
    magic, _, flags, *_, name_size, extra_size = _LOCAL.unpack(header)
    if magic != b"PK\3\4":
        raise BadZipFile("Bad magic number for file header")
    name = file.read(name_size)
    if _name(name, flags, encoding) != info.orig_filename:
        raise BadZipFile(f"File name in directory {info.orig_filename!r} and header {name!r} differ.")
    return file.tell() + extra_size


def find_directory(file):
    """Its offset, its size, the offset that it claims and the comment. None if there is none."""
    file.seek(0, 2)
    start = max(file.tell() - 0xFFFF - _END.size - _LOCATOR_SIZE - _END_64.size, 0)
    file.seek(start)
    tail = file.read()
    at = tail.rfind(b"PK\5\6", 0, max(len(tail) - _END.size + 4, 0))
    if at < 0:
        return None
    *_, size, claimed, comment_size = _END.unpack_from(tail, at)
    comment = tail[at + _END.size :][:comment_size]
    large = at - _LOCATOR_SIZE - _END_64.size
    if large >= 0 and tail.startswith(b"PK\6\6", large) and tail.startswith(b"PK\6\7", at - _LOCATOR_SIZE):
        *_, size, claimed = _END_64.unpack_from(tail, large)
        at = large
    return start + at - size, size, claimed, comment


def _read_zip64(info):
    at, extra = 0, info.extra
    while at + 4 <= len(extra):
        kind, size = extra[at] | extra[at + 1] << 8, extra[at + 2] | extra[at + 3] << 8
        body = extra[at + 4 : at + 4 + size]
        if len(body) < size:
            raise BadZipFile(f"Corrupt extra field {kind:04x} (size={size})")
        for field in ("file_size", "compress_size", "header_offset") if kind == 1 else ():
            if getattr(info, field) == _IN_ZIP64:
                if len(body) < 8:
                    raise BadZipFile("Corrupt zip64 extra field.")
                setattr(info, field, int.from_bytes(body[:8], "little"))
                body = body[8:]
        at += 4 + size


def read_directory(file, offset, size, claimed, encoding):
    if offset < 0:
        raise BadZipFile("Bad offset for central directory")
    file.seek(offset)
    listing, at = file.read(size), 0
    while at < size:
        if at + _CENTRAL.size > len(listing):
            raise BadZipFile("Truncated central directory")
        fields = _CENTRAL.unpack_from(listing, at)
        if fields[0] != b"PK\1\2":
            raise BadZipFile("Bad magic number for central directory")
        at += _CENTRAL.size
        texts = []
        for length in fields[12:15]:
            texts.append(listing[at : at + length])
            at += length
        time, date = fields[7:9]
        day = 1980 + (date >> 9), date >> 5 & 15, date & 31
        info = ZipInfo(_name(texts[0], fields[5], encoding), (*day, time >> 11, time >> 5 & 63, (time & 31) * 2))
        info.extra, info.comment = texts[1:]
        info.create_version, info.create_system, info.extract_version, info.reserved = fields[1:5]
        info.flag_bits, info.compress_type = fields[5:7]
        info.CRC, info.compress_size, info.file_size = fields[9:12]
        info.volume, info.internal_attr, info.external_attr, info.header_offset = fields[15:]
        _read_zip64(info)
        # Something may stand before the archive, as in a self-extracting one.
        info.header_offset += offset - claimed
        yield info
