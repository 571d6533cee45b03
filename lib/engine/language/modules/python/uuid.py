"""Universally unique identifiers."""

from _host import random_bytes as _random_bytes

# UUID's arguments and properties hide these two builtins.
_int, _bytes = int, bytes

# Each hexadecimal digit, with its top two bits set to those of RFC 4122.
_VARIANTS = dict(zip("0123456789abcdef", "89ab" * 4))


RESERVED_NCS = "reserved for NCS compatibility"
RFC_4122 = "specified in RFC 4122"
RESERVED_MICROSOFT = "reserved for Microsoft compatibility"
RESERVED_FUTURE = "reserved for future definition"


def _swapped(raw):
    return raw[3::-1] + raw[5:3:-1] + raw[7:5:-1] + raw[8:]


class UUID:
    """A 128-bit identifier, read from text, 16 bytes or an int."""

    def __init__(self, hex=None, bytes=None, bytes_le=None, *, int=None, version=None):
        if bytes_le is not None and bytes is None:
            bytes = _swapped(bytes_le)
        if [hex, bytes, int].count(None) != 2:
            raise TypeError("one of the hex, bytes or int arguments must be given")
        if hex is not None:
            digits = hex.replace("urn:", "").replace("uuid:", "").strip("{}").replace("-", "")
            if len(digits) != 32:
                raise ValueError("badly formed hexadecimal UUID string")
            int = _int(digits, 16)
        elif bytes is not None:
            if len(bytes) != 16:
                raise ValueError("bytes is not a 16-char string")
            int = _int.from_bytes(bytes)
        if not 0 <= int < 2**128:
            raise ValueError("int is out of range (need a 128-bit value)")
        if version is not None:
            if not 1 <= version <= 5:
                raise ValueError("illegal version number")
            int = int & ~(0xF << 76 | 0b11 << 62) | version << 76 | 0b10 << 62
        self._hex = f"{int:032x}"

    @property
    def int(self):
        """The identifier as one number."""
        return _int(self._hex, 16)

    @property
    def hex(self):
        """The 32 hexadecimal digits, with no hyphens."""
        return self._hex

    @property
    def bytes(self):
        """The 16 bytes, most significant first."""
        return _bytes.fromhex(self.hex)

    @property
    def urn(self):
        """The identifier as a URN."""
        return f"urn:uuid:{self}"

    @property
    def version(self):
        """The version number, or None outside RFC 4122."""
        return _int(self._hex[12], 16) if self._hex[16] in "89ab" else None

    @property
    def variant(self):
        """Which layout the identifier has, such as RFC_4122."""
        digit = _int(self._hex[16], 16)
        if digit < 12:
            return RESERVED_NCS if digit < 8 else RFC_4122
        return RESERVED_MICROSOFT if digit < 14 else RESERVED_FUTURE

    @property
    def bytes_le(self):
        """The 16 bytes in the order of a Microsoft GUID."""
        return _swapped(self.bytes)

    def __int__(self):
        return self.int

    def __hash__(self):
        return hash(self.int)

    def __eq__(self, other):
        return self._hex == other._hex if isinstance(other, UUID) else NotImplemented

    def __lt__(self, other):
        return self._hex < other._hex if isinstance(other, UUID) else NotImplemented

    def __le__(self, other):
        return self._hex <= other._hex if isinstance(other, UUID) else NotImplemented

    def __str__(self):
        digits = self._hex
        return f"{digits[:8]}-{digits[8:12]}-{digits[12:16]}-{digits[16:20]}-{digits[20:]}"

    def __repr__(self):
        return f"UUID('{self}')"


def _from_name(algorithm, version, namespace, name):
    import hashlib

    digest = hashlib.new(algorithm, namespace.bytes + name.encode()).digest()
    return UUID(bytes=digest[:16], version=version)


def uuid3(namespace, name):
    """The identifier of a name in a namespace, by MD5."""
    return _from_name("md5", 3, namespace, name)


def uuid4():
    """A random identifier, which cannot be predicted."""
    digits = _random_bytes(16).hex()
    made = object.__new__(UUID)
    made._hex = f"{digits[:12]}4{digits[13:16]}{_VARIANTS[digits[16]]}{digits[17:]}"
    return made


def uuid5(namespace, name):
    """The identifier of a name in a namespace, by SHA-1."""
    return _from_name("sha1", 5, namespace, name)


NAMESPACE_DNS = UUID(int=0x6BA7B810_9DAD_11D1_80B4_00C04FD430C8)
NAMESPACE_URL = UUID(int=0x6BA7B811_9DAD_11D1_80B4_00C04FD430C8)
NAMESPACE_OID = UUID(int=0x6BA7B812_9DAD_11D1_80B4_00C04FD430C8)
NAMESPACE_X500 = UUID(int=0x6BA7B814_9DAD_11D1_80B4_00C04FD430C8)
