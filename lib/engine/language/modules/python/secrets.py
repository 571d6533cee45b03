"""Random numbers and tokens that cannot be predicted. A replay gives the same ones again."""

import base64 as _base64
from _host import random_bytes as _random_bytes
from hmac import compare_digest
from random import SystemRandom
from random import _system as _source

DEFAULT_ENTROPY = 32


def choice(seq):
    """One item of a sequence."""
    return _source.choice(seq)


def randbits(k):
    """An int of k random bits."""
    return _source.getrandbits(k)


def randbelow(exclusive_upper_bound):
    """An int from 0 up to, but not including, the bound."""
    if exclusive_upper_bound <= 0:
        raise ValueError("Upper bound must be positive.")
    return _source.randrange(exclusive_upper_bound)


def token_bytes(nbytes=None):
    """Random bytes, 32 by default."""
    if nbytes is not None and nbytes < 0:
        raise ValueError("negative argument not allowed")
    return _random_bytes(DEFAULT_ENTROPY if nbytes is None else nbytes)


def token_hex(nbytes=None):
    """Random bytes as hexadecimal text."""
    return token_bytes(nbytes).hex()


def token_urlsafe(nbytes=None):
    """Random bytes as text that is safe in a URL."""
    return _base64.urlsafe_b64encode(token_bytes(nbytes)).rstrip(b"=").decode()
