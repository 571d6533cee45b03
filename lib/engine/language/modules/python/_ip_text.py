"""IP addresses between text and ints, for ipaddress."""


class AddressValueError(ValueError):
    """Raised for text that is not an address."""

    __module__ = "ipaddress"


def _octet(text):
    if not text:
        raise ValueError("Empty octet not permitted")
    if not (text.isascii() and text.isdigit()):
        raise ValueError(f"Only decimal digits permitted in {text!r}")
    if len(text) > 3:
        raise ValueError(f"At most 3 characters permitted in {text!r}")
    if text != "0" and text[0] == "0":
        raise ValueError(f"Leading zeros are not permitted in {text!r}")
    if int(text) > 255:
        raise ValueError(f"Octet {text} (> 255) not permitted")
    return int(text)


def _four(text):
    octets = text.split(".")
    if len(octets) != 4:
        raise ValueError("Expected 4 octets")
    return int.from_bytes(bytes(map(_octet, octets)))


def _groups(text):
    groups = []
    for group in text.split(":") if text else []:
        if not 1 <= len(group) <= 4 or group.strip("0123456789abcdefABCDEF"):
            raise ValueError(f"Only one to four hex digits permitted in {group!r}")
        groups.append(int(group, 16))
    return groups


def _six(text):
    if text.count(":") < 2:
        raise ValueError("At least 3 parts expected")
    front, _, last = text.rpartition(":")
    if "." in last:
        text = "%s:%x:%x" % (front, *divmod(_four(last), 0x10000))
    head, gap, tail = text.partition("::")
    if "::" in tail:
        raise ValueError("At most one '::' permitted")
    head, tail = _groups(head), _groups(tail)
    missing = 8 - len(head) - len(tail)
    if missing < 1 if gap else missing != 0:
        raise ValueError("Expected at most 7 other parts with '::'" if gap else "Exactly 8 parts expected without '::'")
    return int("".join([f"{group:04x}" for group in head + [0] * missing + tail]), 16)


def parse(text, version):
    if not text:
        raise AddressValueError("Address cannot be empty")
    try:
        if "/" in text:
            raise ValueError("Unexpected '/'")
        return _four(text) if version == 4 else _six(text)
    except ValueError as problem:
        raise AddressValueError(f"{problem} in {text!r}") from None


def exploded(number, version):
    if version == 4:
        return ".".join(map(str, number.to_bytes(4)))
    return ":".join([f"{number >> shift & 0xFFFF:04x}" for shift in range(112, -1, -16)])


def compressed(number, version):
    if version == 4:
        return exploded(number, 4)
    text = ":" + ":".join([f"{number >> shift & 0xFFFF:x}" for shift in range(112, -1, -16)]) + ":"
    for length in range(8, 1, -1):
        before, zeros, after = text.partition(":" + "0:" * length)
        if zeros:
            return f"{before[1:]}::{after[:-1]}"
    return text[1:-1]
