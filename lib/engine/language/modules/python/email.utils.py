"""E-mail addresses and dates."""

import base64 as _base64
import datetime as _datetime
import re as _re

_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()
_ZONE_HOURS = {"UT": 0, "UTC": 0, "GMT": 0, "Z": 0, "AST": -4, "ADT": -3, "EST": -5, "EDT": -4}
_ZONE_HOURS |= {"CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}
_CLOCK = r"(?P<hour>\d+)[:.](?P<minute>\d+)(?:[:.](?P<second>\d+))?"
_DATES = (
    rf"(?P<day>\d+)[ -](?P<month>[a-z]+)[ -](?P<year>\d+),? {_CLOCK} ?(?P<zone>\S*)",
    rf"(?P<month>[a-z]+) (?P<day>\d+),? (?P<year>\d+),? {_CLOCK} ?(?P<zone>\S*)",
    rf"(?P<month>[a-z]+) (?P<day>\d+) {_CLOCK} (?:(?P<zone>\S+) )?(?P<year>\d+)",
)
_TOKEN = r'"(?:\\.|[^"\\])*"?|\((?:\\.|[^()\\]|\([^()]*\))*\)?|<[^>]*>?|\[[^\]]*\]|[,;:]|[^\s"(<,;:]+'


def quote(str):
    """Escapes backslashes and double quotes."""
    return str.replace("\\", "\\\\").replace('"', '\\"')


def _unescaped(text):
    return _re.sub(r"\\(.)", r"\1", text)


def unquote(str):
    """Removes the double quotes or angle brackets around a text."""
    if len(str) > 1 and str[0] + str[-1] == '""':
        return _unescaped(str[1:-1])
    return str[1:-1] if len(str) > 1 and str[0] + str[-1] == "<>" else str


def _encoded_word(name, charset):
    raw = name.encode(charset)
    plain = [chr(byte).isascii() and (chr(byte).isalnum() or chr(byte) in "-!*+/ ") for byte in raw]
    quoted = "".join([chr(byte) if keep else f"={byte:02X}" for byte, keep in zip(raw, plain)])
    packed = _base64.b64encode(raw).decode()
    if charset == "utf-8" and len(packed) < len(quoted):
        return f"=?{charset}?b?{packed}?="
    return f"=?{charset}?q?{quoted.replace(' ', '_')}?="


def formataddr(pair, charset="utf-8"):
    """A name and an address as one text, such as "Ann <ann@example.com>"."""
    name, address = pair
    address.encode("ascii")
    if not name:
        return address
    if not name.isascii():
        return f"{_encoded_word(name, charset.lower())} <{address}>"
    needs_quotes = any([char in name for char in '[]\\()<>@,:;".'])
    return f'"{quote(name)}" <{address}>' if needs_quotes else f"{name} <{address}>"


def _address(text):
    """Spaces around @ and dots mean nothing. Any other stays, so that a typo is no one's address."""
    local, at, domain = text.strip().rpartition("@")
    if local.startswith('"'):
        return local.rstrip() + at + domain.lstrip()
    if "@" in local or at and not domain:
        return ""
    return ".".join([part.strip() for part in local.split(".")]) + at + domain.lstrip()


def _mailbox(tokens):
    comments = " ".join([_unescaped(token[1:].removesuffix(")")) for token in tokens if token[0] == "("])
    words = [token for token in tokens if token[0] != "("]
    angled = next((at for at, word in enumerate(words) if word[0] == "<"), None)
    if angled is None:
        joined = " ".join(words)
        return comments, _address(joined) if "@" in joined or not words else unquote(words[0])
    name = " ".join([unquote(word) for word in words[:angled]])
    before = [token for token in tokens[: tokens.index(words[angled])] if token[0] == "("]
    return f"{name} ({comments})" if before else name, _address(words[angled][1:].removesuffix(">"))


def getaddresses(fieldvalues):
    """The name and address of each recipient in a list of header values."""
    found, tokens = [], []
    for token in [*_re.findall(_TOKEN, ", ".join(map(str, fieldvalues))), ","]:
        if token not in (",", ";", ":"):
            tokens.append(token)
            continue
        # Before a colon stands the name of a group, which is not a recipient.
        if tokens and token != ":":
            found.append(_mailbox(tokens))
        tokens = []
    return found


def parseaddr(addr):
    """The name and address of the first recipient in a header, or two empty strings."""
    return (getaddresses([addr or ""]) or [("", "")])[0]


def _date_fields(data):
    """The year to the second, and the offset in seconds if it is known."""
    text = " ".join((data or "").lower().split())
    text = _re.sub(r"^(\w+,|(mon|tue|wed|thu|fri|sat|sun)\b) ?", "", text)
    match = next(filter(None, [_re.match(pattern, text) for pattern in _DATES]), None)
    if not match or match["month"][:3] not in _MONTHS:
        return None
    year, zone = int(match["year"]), (match["zone"] or "").upper()
    if year < 100:
        year += 1900 if year > 68 else 2000
    offset = _ZONE_HOURS[zone] * 3600 if zone in _ZONE_HOURS else None
    if _re.fullmatch(r"[-+]?\d+", zone) and not (zone[0] == "-" and int(zone) == 0):
        hours, minutes = divmod(abs(int(zone)), 100)
        offset = (hours * 3600 + minutes * 60) * (-1 if zone[0] == "-" else 1)
    clock = [int(match[name] or 0) for name in ("hour", "minute", "second")]
    return year, _MONTHS.index(match["month"][:3]) + 1, int(match["day"]), *clock, offset


def parsedate_tz(data):
    """A date from a header as a time tuple and its offset in seconds, or None."""
    fields = _date_fields(data)
    return fields and (*fields[:6], 0, 1, -1, fields[6] or 0)


def parsedate(data):
    """A date from a header as a time tuple, or None."""
    fields = parsedate_tz(data)
    return fields and fields[:9]


def mktime_tz(data):
    """What parsedate_tz gave, as seconds since 1970."""
    return int(_datetime.datetime(*data[:6]).timestamp()) - (data[9] or 0)


def parsedate_to_datetime(data):
    """A date from a header, such as "Tue, 29 Dec 2026 09:00:00 GMT", as a datetime."""
    fields = _date_fields(data)
    if fields is None:
        raise ValueError(f'Invalid date value or format "{data}"')
    zone = None if fields[6] is None else _datetime.timezone(_datetime.timedelta(seconds=fields[6]))
    return _datetime.datetime(*fields[:6], tzinfo=zone)


def format_datetime(dt, usegmt=False):
    """A datetime as a header has it."""
    if usegmt and dt.tzinfo != _datetime.UTC:
        raise ValueError("usegmt option requires a UTC datetime")
    zone = "GMT" if usegmt else dt.strftime("%z") or "-0000"
    return f"{dt:%a, %d %b} {dt.year:04} {dt:%H:%M:%S} {zone}"


def formatdate(timeval=None, localtime=False, usegmt=False):
    """Seconds since 1970, by default now, as a header has them."""
    zone = _datetime.UTC if localtime or usegmt else None
    if timeval is None:
        return format_datetime(_datetime.datetime.now(zone), usegmt and not localtime)
    return format_datetime(_datetime.datetime.fromtimestamp(timeval, zone), usegmt and not localtime)


def make_msgid(idstring=None, domain=None):
    """A new value for a Message-ID header."""
    from uuid import uuid4

    return f"<{uuid4().hex}{'.' + idstring if idstring else ''}@{domain or 'localhost'}>"
