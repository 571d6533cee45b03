"""IPv4 and IPv6 addresses and networks."""

import _ip_text
from _ip_text import AddressValueError

IPV4LENGTH, IPV6LENGTH = 32, 128


class NetmaskValueError(ValueError):
    """Raised for a prefix length or a mask that is not valid."""


class _Value:
    """Order and equality from `_key`, within one IP version."""

    def _order(self, other, holds):
        if not isinstance(other, _Value) or isinstance(self, _Network) != isinstance(other, _Network):
            return NotImplemented
        if self.version != other.version:
            raise TypeError(f"{self} and {other} are not of the same version")
        return holds(self._key(), other._key())

    def __lt__(self, other):
        return self._order(other, lambda ours, theirs: ours < theirs)

    def __le__(self, other):
        return self._order(other, lambda ours, theirs: ours <= theirs)

    def __eq__(self, other):
        if not isinstance(other, _Value) or isinstance(self, _Network) != isinstance(other, _Network):
            return NotImplemented
        return self.version == other.version and self._key() == other._key()

    def __hash__(self):
        return hash(self._key())

    def __repr__(self):
        return f"{type(self).__name__}({str(self)!r})"

    def _is(self, kind):
        ends = (self[0], self[-1]) if isinstance(self, _Network) else (self,)
        return all([any([end in network for network in _SPECIAL[kind]]) for end in ends])

    compressed = property(lambda self: str(self))
    is_private = property(lambda self: self._is("private"))
    is_global = property(lambda self: not self._is("private") and not self._is("shared"))
    is_loopback = property(lambda self: self._is("loopback"))
    is_link_local = property(lambda self: self._is("link_local"))
    is_multicast = property(lambda self: self._is("multicast"))
    is_reserved = property(lambda self: self._is("reserved"))
    is_unspecified = property(lambda self: self._is("unspecified"))


class _Address(_Value):
    _scope = None

    def __init__(self, address):
        bits, version = self.max_prefixlen, self.version
        if isinstance(address, bytes):
            if len(address) != bits // 8:
                raise AddressValueError(f"{address!r} (len {len(address)} != {bits // 8}) is not permitted as an IPv{version} address")
            address = int.from_bytes(address)
        elif not isinstance(address, int):
            text = str(address)
            if version == 6 and "%" in text:
                text, _, self._scope = text.partition("%")
                if not self._scope or "%" in self._scope or "/" in self._scope:
                    raise AddressValueError(f'Invalid IPv6 address: "{address!r}"')
            address = _ip_text.parse(text, version)
        if not 0 <= address < 1 << bits:
            bound = "< 0" if address < 0 else f">= 2**{bits}"
            raise AddressValueError(f"{address} ({bound}) is not permitted as an IPv{version} address")
        self._number = address

    def _key(self):
        return self._number, self._scope or ""

    def __int__(self):
        return self._number

    def __add__(self, other):
        return type(self)(self._number + other) if isinstance(other, int) else NotImplemented

    def __sub__(self, other):
        return type(self)(self._number - other) if isinstance(other, int) else NotImplemented

    def __str__(self):
        return _ip_text.compressed(self._number, self.version) + (f"%{self._scope}" if self._scope else "")

    def __format__(self, spec):
        return format(str(self), spec)

    exploded = property(lambda self: _ip_text.exploded(self._number, self.version))
    packed = property(lambda self: self._number.to_bytes(self.max_prefixlen // 8))

    @property
    def reverse_pointer(self):
        """Its name for a reverse DNS lookup."""
        if self.version == 4:
            return ".".join(reversed(self.exploded.split("."))) + ".in-addr.arpa"
        return ".".join(reversed(self.packed.hex())) + ".ip6.arpa"


class IPv4Address(_Address):
    """An address such as "192.0.2.1"."""

    version, max_prefixlen = 4, 32


class IPv6Address(_Address):
    """An address such as "2001:db8::1"."""

    version, max_prefixlen = 6, 128

    scope_id = property(lambda self: self._scope)
    is_private = property(lambda self: (self.ipv4_mapped or self)._is("private"))
    is_global = property(lambda self: not self.is_private)

    @property
    def ipv4_mapped(self):
        """The IPv4 address in one such as "::ffff:192.0.2.1", or else None."""
        return IPv4Address(self._number & 0xFFFF_FFFF) if self._number >> 32 == 0xFFFF else None


def _prefix_length(mask, kind):
    bits, text = kind.max_prefixlen, str(mask)
    if text.isascii() and text.isdigit() and int(text) <= bits:
        return int(text)
    for length in range(bits + 1) if kind.version == 4 else ():
        if text == _ip_text.exploded((1 << bits) - (1 << bits - length), 4):
            return length
    for length in range(bits + 1) if kind.version == 4 else ():
        if text == _ip_text.exploded((1 << bits - length) - 1, 4):
            return length
    raise NetmaskValueError(f"{mask!r} is not a valid netmask")


def _split(given, kind):
    """The address and the prefix length in a network or an interface."""
    parts = given if isinstance(given, tuple) else [given] if isinstance(given, (int, bytes)) else str(given).split("/")
    if len(parts) > 2:
        raise AddressValueError(f"Only one '/' permitted in {given!r}")
    address = kind(parts[0])
    return address, _prefix_length(parts[1], kind) if len(parts) == 2 else kind.max_prefixlen


class _Network(_Value):
    def __init__(self, address, strict=True):
        first, self.prefixlen = _split(address, self._kind)
        self.num_addresses = 1 << self.max_prefixlen - self.prefixlen
        if strict and int(first) % self.num_addresses:
            raise ValueError(f"{first}/{self.prefixlen} has host bits set")
        self._start = int(first) - int(first) % self.num_addresses

    network_address = property(lambda self: self[0])
    broadcast_address = property(lambda self: self[-1])
    hostmask = property(lambda self: self._kind(self.num_addresses - 1))
    netmask = property(lambda self: self._kind((1 << self.max_prefixlen) - self.num_addresses))
    exploded = property(lambda self: f"{self[0].exploded}/{self.prefixlen}")
    with_prefixlen = property(lambda self: str(self))
    with_netmask = property(lambda self: f"{self[0]}/{self.netmask}")
    with_hostmask = property(lambda self: f"{self[0]}/{self.hostmask}")

    def _key(self):
        return self._start, self.prefixlen

    def __str__(self):
        return f"{self[0]}/{self.prefixlen}"

    def __getitem__(self, at):
        if not -self.num_addresses <= at < self.num_addresses:
            raise IndexError("address out of range")
        return self._kind(self._start + at % self.num_addresses)

    def _every(self, step, first, end):
        while first < end:
            yield self._start + first
            first += step

    def __iter__(self):
        return map(self._kind, self._every(1, 0, self.num_addresses))

    def __contains__(self, other):
        if other.version != self.version or isinstance(other, _Network):
            return False
        return 0 <= other._number - self._start < self.num_addresses

    def hosts(self):
        """The addresses that a host can have."""
        if self.num_addresses <= 2:
            return list(self) if self.num_addresses == 1 else iter(self)
        return map(self._kind, self._every(1, 1, self.num_addresses - (self.version == 4)))

    def overlaps(self, other):
        """Whether the two have an address in common."""
        return self[0] in other or other[0] in self

    def subnet_of(self, other):
        """Whether the other holds all of this one."""
        if self.version != other.version:
            raise TypeError(f"{self} and {other} are not of the same version")
        return self[0] in other and self[-1] in other

    def supernet_of(self, other):
        """Whether this one holds all of the other."""
        return other.subnet_of(self)

    def subnets(self, prefixlen_diff=1, new_prefix=None):
        """The smaller networks that it divides into."""
        if self.num_addresses == 1:
            return iter([self])
        length = self.prefixlen + prefixlen_diff if new_prefix is None else new_prefix
        if not self.prefixlen <= length <= self.max_prefixlen:
            raise ValueError("new prefix must be longer")
        starts = self._every(1 << self.max_prefixlen - length, 0, self.num_addresses)
        return (type(self)((start, length)) for start in starts)

    def supernet(self, prefixlen_diff=1, new_prefix=None):
        """The larger network that holds it."""
        if self.prefixlen == 0:
            return self
        length = self.prefixlen - prefixlen_diff if new_prefix is None else new_prefix
        if not 0 <= length <= self.prefixlen:
            raise ValueError("new prefix must be shorter")
        return type(self)((self._start, length), strict=False)

    def address_exclude(self, other):
        """The networks that are left when the other is taken out."""
        if not other.subnet_of(self):
            raise ValueError(f"{other} not contained in {self}")
        while self != other:
            low, high = self.subnets()
            self, rest = (low, high) if other.subnet_of(low) else (high, low)
            yield rest


class IPv4Network(_Network):
    """A network such as "192.0.2.0/24"."""

    version, max_prefixlen, _kind = 4, 32, IPv4Address


class IPv6Network(_Network):
    """A network such as "2001:db8::/32"."""

    version, max_prefixlen, _kind = 6, 128, IPv6Address


class _Interface:
    def __init__(self, address):
        self.ip, length = _split(address, self._network_kind._kind)
        self.network = self._network_kind((int(self.ip), length), strict=False)
        self._number = int(self.ip)

    netmask = property(lambda self: self.network.netmask)
    with_prefixlen = property(lambda self: str(self))
    with_netmask = property(lambda self: f"{self.ip}/{self.netmask}")

    def _key(self):
        return self._number, str(self.network)

    def __str__(self):
        return f"{self.ip}/{self.network.prefixlen}"


class IPv4Interface(_Interface, IPv4Address):
    """An address with its network, such as "192.0.2.5/24"."""

    _network_kind = IPv4Network


class IPv6Interface(_Interface, IPv6Address):
    """An address with its network, such as "2001:db8::5/64"."""

    _network_kind = IPv6Network


def _either(kinds, noun, address, *options):
    for kind in kinds:
        try:
            return kind(address, *options)
        except (AddressValueError, NetmaskValueError):
            pass
    raise ValueError(f"{address!r} does not appear to be an IPv4 or IPv6 {noun}")


def ip_address(address):
    """An IPv4 or IPv6 address, from text, an int or bytes."""
    return _either((IPv4Address, IPv6Address), "address", address)


def ip_network(address, strict=True):
    """An IPv4 or IPv6 network. Unless strict is off, the address must be its first."""
    return _either((IPv4Network, IPv6Network), "network", address, strict)


def ip_interface(address):
    """An IPv4 or IPv6 address with its network."""
    return _either((IPv4Interface, IPv6Interface), "interface", address)


def summarize_address_range(first, last):
    """The fewest networks that hold exactly the addresses from first to last."""
    if last < first:
        raise ValueError("last IP address must be greater than first")
    kind, start = IPv4Network if first.version == 4 else IPv6Network, int(first)
    while start <= int(last):
        aligned = (start & -start).bit_length() - 1 if start else kind.max_prefixlen
        bits = min(aligned, (int(last) - start + 1).bit_length() - 1)
        yield kind((start, kind.max_prefixlen - bits))
        start += 1 << bits


def collapse_addresses(addresses):
    """The fewest networks that hold exactly these addresses and networks."""
    spans = []
    for network in sorted([each if isinstance(each, _Network) else ip_network(each) for each in addresses]):
        if spans and int(network[0]) <= int(spans[-1][1]) + 1:
            spans[-1][1] = max(spans[-1][1], network[-1])
        else:
            spans.append([network[0], network[-1]])
    return (network for span in spans for network in summarize_address_range(*span))


# IANA's special-purpose ranges, as CPython 3.11 reads them.
_SPECIAL = {
    kind: [ip_network(text) for text in ranges.split()]
    for kind, ranges in {
        "private": """0.0.0.0/8 10.0.0.0/8 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/29
            192.0.0.170/31 192.0.2.0/24 192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24
            240.0.0.0/4 ::/127 ::ffff:0:0/96 100::/64 2001::/23 2001:db8::/32 fc00::/7 fe80::/10""",
        "shared": "100.64.0.0/10",
        "loopback": "127.0.0.0/8 ::1",
        "link_local": "169.254.0.0/16 fe80::/10",
        "multicast": "224.0.0.0/4 ff00::/8",
        "reserved": "240.0.0.0/4 ::/3 4000::/2 8000::/2 c000::/3 e000::/4 f000::/5 f800::/6 fe00::/9",
        "unspecified": "0.0.0.0 ::",
    }.items()
}
