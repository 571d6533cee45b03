"""Bytes as hexadecimal or Base64, and their checksums."""

import base64 as _base64
from _deflate import crc32
from _streams import as_bytes as _as_bytes
from base64 import Error

_HEX_DIGITS = b"0123456789abcdefABCDEF"


def _ascii(data):
    if isinstance(data, str):
        if not data.isascii():
            raise ValueError("string argument should contain only ASCII characters")
        return data.encode()
    if not isinstance(data, (bytes, bytearray)):
        kind = type(data).__name__
        raise TypeError(f"argument should be bytes, buffer or ASCII string, not '{kind}'")
    return bytes(data)


def hexlify(data, sep=None, bytes_per_sep=1):
    """Two hexadecimal digits for each byte, as bytes."""
    data = _as_bytes(data)
    return (data.hex() if sep is None else data.hex(_ascii(sep).decode(), bytes_per_sep)).encode()


def unhexlify(hexstr, /):
    """The bytes that hexadecimal digits stand for."""
    digits = _ascii(hexstr)
    if len(digits) % 2:
        raise Error("Odd-length string")
    if digits.strip(_HEX_DIGITS):
        raise Error("Non-hexadecimal digit found")
    return _base64.b16decode(digits, True)


b2a_hex, a2b_hex = hexlify, unhexlify


def b2a_base64(data, /, *, newline=True):
    """Encodes bytes as one line of Base64."""
    return _base64.b64encode(_as_bytes(data)) + (b"\n" if newline else b"")


def a2b_base64(data, /, *, strict_mode=False):
    """Decodes Base64. Other characters are skipped, unless strict_mode is true."""
    return _base64.b64decode(_ascii(data), None, strict_mode)


def crc_hqx(data, crc, /):
    """The 16-bit CRC-CCITT of bytes, starting from crc."""
    crc &= 0xFFFF
    for byte in _as_bytes(data):
        top = (crc >> 8) ^ byte
        top ^= top >> 4
        crc = ((crc << 8) ^ (top << 12) ^ (top << 5) ^ top) & 0xFFFF
    return crc
