"""Shell-style patterns, with *, ? and [abc]. Case always matters."""

import re as _re


def _set_of(inside):
    negated = inside.startswith("!")
    chars, parts, at = inside[negated:], [], 0
    while at < len(chars):
        is_range = chars[at + 1 : at + 2] == "-" and at + 2 < len(chars)
        ends = (chars[at], chars[at + 2]) if is_range else (chars[at],)
        if ends[0] <= ends[-1]:
            parts.append("-".join(["\\" + end if end in "\\[]^-&~|" else end for end in ends]))
        at += 3 if is_range else 1
    if not parts:
        return "." if negated else r"[^\s\S]"
    return f"[{'^' * negated}{''.join(parts)}]"


def translate(pat):
    """A regular expression that matches the same names."""
    parts, at = [], 0
    while at < len(pat):
        char = pat[at]
        at += 1
        # A "]" that comes first in a set is one of its characters.
        end = pat.find("]", at + 1 + pat.startswith("!", at)) if char == "[" else -1
        if end >= 0:
            parts.append(_set_of(pat[at:end]))
            at = end + 1
        elif char != "*":
            parts.append("." if char == "?" else _re.escape(char))
        elif parts[-1:] != [".*"]:
            parts.append(".*")
    return f"(?s:{''.join(parts)})\\Z"


def fnmatchcase(name, pat):
    """Whether the name matches the pattern."""
    return _re.match(translate(pat), name) is not None


fnmatch = fnmatchcase


def filter(names, pat):
    """The names that match the pattern."""
    pattern = _re.compile(translate(pat))
    return [name for name in names if pattern.match(name)]
