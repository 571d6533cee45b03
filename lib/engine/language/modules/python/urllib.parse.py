"""Taking URLs apart, putting them together, and percent-encoding."""

from _percent import decode as _decode
from _percent import encode as _encode
from _records import make_named_tuple as _make_named_tuple

_SCHEMES_WITH_HOST = "ftp http https file sftp ws wss svn svn+ssh git git+ssh rtsp imap".split()
_SCHEMES_WITH_PARAMS = ["", *"ftp http https sftp rtsp imap sip sips tel".split()]
_CONTROLS_AND_SPACE = "".join(map(chr, range(33)))


def quote(string, safe="/", encoding=None, errors=None):
    """Percent-encodes everything but letters, digits, `_.-~` and the characters of safe."""
    if isinstance(string, str):
        string = string.encode(encoding or "utf-8", errors or "strict")
    return quote_from_bytes(string, safe)


def quote_from_bytes(bs, safe="/"):
    """Like quote, for bytes."""
    if not isinstance(bs, (bytes, bytearray)):
        raise TypeError("quote_from_bytes() expected bytes")
    return _encode(bs, safe)


def quote_plus(string, safe="", encoding=None, errors=None):
    """Like quote, but a space becomes `+` and `/` is encoded, as in a form."""
    return quote(string, safe + " ", encoding, errors).replace(" ", "+")


def unquote_to_bytes(string):
    """The bytes that percent-encoded text stands for."""
    return _decode(string)


def unquote(string, encoding="utf-8", errors="replace"):
    """Decodes percent-encoded text."""
    if isinstance(string, str) and "%" not in string:
        return string
    if isinstance(string, str) and not string.isascii():
        string = string.encode(encoding, "replace")
    return _decode(string).decode(encoding, errors)


def unquote_plus(string, encoding="utf-8", errors="replace"):
    """Like unquote, but `+` becomes a space, as in a form."""
    return unquote(string.replace("+", " "), encoding, errors)


def urlencode(query, doseq=False, safe="", encoding=None, errors=None, quote_via=quote_plus):
    """A query string from a dict or pairs. With doseq, a list gives one field for each item."""
    if isinstance(query, str) and query:
        raise TypeError("not a valid non-string sequence or mapping object")

    def encode(value):
        return quote_via(value if isinstance(value, bytes) else str(value), safe, encoding, errors)

    fields = []
    for key, value in query.items() if hasattr(query, "items") else query:
        is_many = doseq and isinstance(value, (list, tuple, set, frozenset, range, dict))
        fields += [f"{encode(key)}={encode(item)}" for item in (value if is_many else [value])]
    return "&".join(fields)


def parse_qsl(
    qs,
    keep_blank_values=False,
    strict_parsing=False,
    encoding="utf-8",
    errors="replace",
    max_num_fields=None,
    separator="&",
):
    """A query string as a list of (name, value) pairs."""
    if isinstance(qs, bytes):
        options = keep_blank_values, strict_parsing, encoding, errors, max_num_fields, separator
        return [(name.encode(), value.encode()) for name, value in parse_qsl(qs.decode(), *options)]
    fields = qs.split(separator) if qs else []
    if max_num_fields is not None and len(fields) > max_num_fields:
        raise ValueError("Max number of fields exceeded")
    pairs = []
    for field in fields:
        name, equals, value = field.partition("=")
        if strict_parsing and not equals:
            raise ValueError(f"bad query field: {field!r}")
        if value or (field and keep_blank_values):
            pairs.append(tuple([unquote_plus(text, encoding, errors) for text in (name, value)]))
    return pairs


def parse_qs(qs, *args, **options):
    """A query string as a dict of lists. The options are those of parse_qsl."""
    values = {}
    for name, value in parse_qsl(qs, *args, **options):
        values.setdefault(name, []).append(value)
    return values


class _Address(tuple):
    def _host_and_port(self):
        authority = self.netloc.rpartition("@")[2]
        if "[" in authority:
            host, _, rest = authority.partition("[")[2].partition("]")
            return host, rest.partition(":")[2]
        return authority.partition(":")[::2]

    @property
    def hostname(self):
        """The host in lower case, or None."""
        return self._host_and_port()[0].lower() or None

    @property
    def port(self):
        """The port as an int, or None."""
        port = self._host_and_port()[1]
        if not port:
            return None
        if not (port.isascii() and port.isdigit()):
            raise ValueError(f"Port could not be cast to integer value as {port!r}")
        if int(port) > 65535:
            raise ValueError("Port out of range 0-65535")
        return int(port)

    @property
    def username(self):
        """The name before `@`, or None."""
        return self.netloc.rpartition("@")[0].partition(":")[0] if "@" in self.netloc else None

    @property
    def password(self):
        """The password before `@`, or None."""
        _, colon, password = self.netloc.rpartition("@")[0].partition(":")
        return password if colon else None


class SplitResult(_Address):
    """A URL as scheme, netloc, path, query and fragment."""

    def geturl(self):
        """The parts as one URL."""
        return urlunsplit(self)


class ParseResult(_Address):
    """A URL as scheme, netloc, path, params, query and fragment."""

    def geturl(self):
        """The parts as one URL."""
        return urlunparse(self)


class DefragResult(tuple):
    """A URL and its fragment."""


_make_named_tuple(SplitResult, ("scheme", "netloc", "path", "query", "fragment"), {})
_make_named_tuple(ParseResult, ("scheme", "netloc", "path", "params", "query", "fragment"), {})
_make_named_tuple(DefragResult, ("url", "fragment"), {})


def _is_scheme(text):
    return text.isascii() and text[:1].isalpha() and all(c.isalnum() or c in "+-." for c in text)


def urlsplit(url, scheme="", allow_fragments=True):
    """Splits a URL into five parts."""
    rest = url.lstrip(_CONTROLS_AND_SPACE).replace("\t", "").replace("\r", "").replace("\n", "")
    before, colon, after = rest.partition(":")
    if colon and _is_scheme(before):
        scheme, rest = before.lower(), after
    netloc = fragment = ""
    if rest.startswith("//"):
        netloc = rest[2:].partition("/")[0].partition("?")[0].partition("#")[0]
        rest = rest[2 + len(netloc) :]
        if ("[" in netloc) != ("]" in netloc):
            raise ValueError("Invalid IPv6 URL")
    if allow_fragments:
        rest, _, fragment = rest.partition("#")
    path, _, query = rest.partition("?")
    return SplitResult(scheme, netloc, path, query, fragment)


def urlparse(url, scheme="", allow_fragments=True):
    """Splits a URL into six parts."""
    scheme, netloc, path, query, fragment = urlsplit(url, scheme, allow_fragments)
    at = path.find(";", path.rfind("/") + 1) if scheme in _SCHEMES_WITH_PARAMS else -1
    path, params = (path, "") if at < 0 else (path[:at], path[at + 1 :])
    return ParseResult(scheme, netloc, path, params, query, fragment)


def urlunsplit(components):
    """Joins the five parts of urlsplit."""
    scheme, netloc, url, query, fragment = components
    if netloc or (scheme in _SCHEMES_WITH_HOST and not url.startswith("//")):
        url = f"//{netloc or ''}{'/' if url and not url.startswith('/') else ''}{url}"
    url = f"{scheme}:{url}" if scheme else url
    url = f"{url}?{query}" if query else url
    return f"{url}#{fragment}" if fragment else url


def urlunparse(components):
    """Joins the six parts of urlparse."""
    scheme, netloc, path, params, query, fragment = components
    return urlunsplit((scheme, netloc, f"{path};{params}" if params else path, query, fragment))


def urldefrag(url):
    """Splits the fragment off a URL."""
    if "#" not in url:
        return DefragResult(url, "")
    parts = urlsplit(url)
    return DefragResult(parts._replace(fragment="").geturl(), parts.fragment)


def _resolve_path(base, path):
    segments = path.split("/")
    if not path.startswith("/"):
        segments = base.split("/")[:-1] + segments if base else ["", *segments]
        segments[1:-1] = [segment for segment in segments[1:-1] if segment]
    kept = []
    for segment in segments:
        if segment == "..":
            del kept[-1:]
        elif segment != ".":
            kept.append(segment)
    return "/".join([*kept, ""] if segments[-1] in (".", "..") else kept) or "/"


def urljoin(base, url, allow_fragments=True):
    """Resolves a URL against a base, as a browser resolves a link."""
    if not base or not url:
        return base or url
    origin = urlparse(base, "", allow_fragments)
    link = urlparse(url, origin.scheme, allow_fragments)
    if link.scheme != origin.scheme or link.scheme not in ["", *_SCHEMES_WITH_HOST]:
        return url
    if link.netloc:
        return link.geturl()
    if not link.path and not link.params:
        return origin._replace(query=link.query or origin.query, fragment=link.fragment).geturl()
    return link._replace(netloc=origin.netloc, path=_resolve_path(origin.path, link.path)).geturl()
