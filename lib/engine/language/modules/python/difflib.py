"""Comparing sequences: similar words, and the differences between texts."""

from collections import Counter as _Counter
from collections import namedtuple as _namedtuple

Match = _namedtuple("Match", "a b size")


class SequenceMatcher:
    """Matches two sequences by their longest common run, and then by those on each side of it."""

    def __init__(self, isjunk=None, a="", b="", autojunk=True):
        self.isjunk = isjunk
        self.autojunk = autojunk
        self.set_seqs(a, b)

    def set_seqs(self, a, b):
        """Sets both sequences."""
        self.set_seq1(a)
        self.set_seq2(b)

    def set_seq1(self, a):
        """Sets the first sequence."""
        self.a = a
        self._blocks = None

    def set_seq2(self, b):
        """Sets the second sequence, which is the one that gets indexed."""
        self.b = b
        self._blocks = None
        places = {}
        for at, item in enumerate(b):
            places.setdefault(item, []).append(at)
        self.bjunk = {item for item in places if self.isjunk and self.isjunk(item)}
        # In a long sequence, an item that is over one in a hundred starts no match.
        most = len(b) // 100 + 1 if self.autojunk and len(b) >= 200 else len(b)
        self._places = {
            item: all for item, all in places.items() if item not in self.bjunk and len(all) <= most
        }

    def find_longest_match(self, alo=0, ahi=None, blo=0, bhi=None):
        """The longest common run in these parts of the sequences; the earliest, in a tie."""
        a, b = self.a, self.b
        ahi, bhi = len(a) if ahi is None else ahi, len(b) if bhi is None else bhi
        i, j, size, ending_at = alo, blo, 0, {}
        for last in range(alo, ahi):
            before, ending_at = ending_at, {}
            for other in self._places.get(a[last], ()):
                if blo <= other < bhi:
                    length = ending_at[other] = before.get(other - 1, 0) + 1
                    if length > size:
                        i, j, size = last + 1 - length, other + 1 - length, length
        # What was left out of the index may still lengthen the run: common items first, then junk.
        for junk in (False, True):
            while i > alo and j > blo and a[i - 1] == b[j - 1] and (b[j - 1] in self.bjunk) == junk:
                i, j, size = i - 1, j - 1, size + 1
            while i + size < ahi and j + size < bhi and a[i + size] == b[j + size]:
                if (b[j + size] in self.bjunk) != junk:
                    break
                size += 1
        return Match(i, j, size)

    def get_matching_blocks(self):
        """The common runs in order, and last an empty one at the ends of both sequences."""
        if self._blocks is None:
            found, pending = [], [(0, len(self.a), 0, len(self.b))]
            while pending:
                alo, ahi, blo, bhi = pending.pop()
                i, j, size = match = self.find_longest_match(alo, ahi, blo, bhi)
                if size:
                    found.append(match)
                    pending += [(alo, i, blo, j), (i + size, ahi, j + size, bhi)]
            blocks = []
            for match in sorted(found):
                last = blocks[-1] if blocks else None
                if last and (last.a + last.size, last.b + last.size) == match[:2]:
                    blocks[-1] = Match(last.a, last.b, last.size + match.size)
                else:
                    blocks.append(match)
            self._blocks = [*blocks, Match(len(self.a), len(self.b), 0)]
        return self._blocks

    def get_opcodes(self):
        """The steps that turn the first sequence into the second, each (tag, i1, i2, j1, j2)."""
        steps, i, j = [], 0, 0
        for a, b, size in self.get_matching_blocks():
            if i < a or j < b:
                steps.append(("insert" if i == a else "delete" if j == b else "replace", i, a, j, b))
            i, j = a + size, b + size
            if size:
                steps.append(("equal", a, i, b, j))
        return steps

    def get_grouped_opcodes(self, n=3):
        """The changes in groups, each with up to n equal items around it."""
        steps, group = self.get_opcodes(), []
        for at, (tag, i1, i2, j1, j2) in enumerate(steps, 1):
            if tag != "equal" or (group and at < len(steps) and i2 - i1 <= 2 * n):
                group.append((tag, i1, i2, j1, j2))
                continue
            kept = min(n, i2 - i1)
            if group:
                yield [*group, (tag, i1, i1 + kept, j1, j1 + kept)]
            group = [] if at == len(steps) else [(tag, i2 - kept, i2, j2 - kept, j2)]
        if group:
            yield group

    def _share(self, matches):
        total = len(self.a) + len(self.b)
        return 2.0 * matches / total if total else 1.0

    def ratio(self):
        """How alike the sequences are, from 0 to 1."""
        return self._share(sum([block.size for block in self.get_matching_blocks()]))

    def quick_ratio(self):
        """An upper bound on ratio, which ignores order."""
        return self._share((_Counter(list(self.a)) & _Counter(list(self.b))).total())

    def real_quick_ratio(self):
        """An upper bound on ratio, from the lengths alone."""
        return self._share(min(len(self.a), len(self.b)))


def get_close_matches(word, possibilities, n=3, cutoff=0.6):
    """Up to n of the possibilities that are most like the word, the best first."""
    if not n > 0:
        raise ValueError(f"n must be > 0: {n!r}")
    if not 0.0 <= cutoff <= 1.0:
        raise ValueError(f"cutoff must be in [0.0, 1.0]: {cutoff!r}")
    matcher, scored = SequenceMatcher(b=word), []
    for candidate in possibilities:
        matcher.set_seq1(candidate)
        if matcher.real_quick_ratio() >= cutoff and matcher.ratio() >= cutoff:
            scored.append((matcher.ratio(), candidate))
    return [candidate for _, candidate in sorted(scored, reverse=True)[:n]]


def _groups(a, b, n):
    for lines in (a, b):
        if lines and not isinstance(lines[0], str):
            raise TypeError(f"lines to compare must be str, not {type(lines[0]).__name__} ({lines[0]!r})")
    return list(SequenceMatcher(None, a, b).get_grouped_opcodes(n))


def _title(mark, name, date, end):
    return f"{mark} {name}\t{date}{end}" if date else f"{mark} {name}{end}"


def unified_diff(a, b, fromfile="", tofile="", fromfiledate="", tofiledate="", n=3, lineterm="\n"):
    """The differences between two lists of lines, as git shows them."""

    def span(start, stop):
        return str(stop) if stop - start == 1 else f"{start + (stop > start)},{stop - start}"

    for at, group in enumerate(_groups(a, b, n)):
        if at == 0:
            yield _title("---", fromfile, fromfiledate, lineterm)
            yield _title("+++", tofile, tofiledate, lineterm)
        first, last = group[0], group[-1]
        yield f"@@ -{span(first[1], last[2])} +{span(first[3], last[4])} @@{lineterm}"
        for tag, i1, i2, j1, j2 in group:
            yield from [(" " if tag == "equal" else "-") + line for line in a[i1:i2]]
            yield from [] if tag == "equal" else ["+" + line for line in b[j1:j2]]


def context_diff(a, b, fromfile="", tofile="", fromfiledate="", tofiledate="", n=3, lineterm="\n"):
    """The differences between two lists of lines, as each part before and after."""
    marks = {"equal": "  ", "replace": "! ", "delete": "- ", "insert": "+ "}
    for at, group in enumerate(_groups(a, b, n)):
        if at == 0:
            yield _title("***", fromfile, fromfiledate, lineterm)
            yield _title("---", tofile, tofiledate, lineterm)
        yield "***************" + lineterm
        for lines, side, rule, own in ((a, 1, "*", "delete"), (b, 3, "-", "insert")):
            start, stop = group[0][side], group[-1][side + 1]
            span = f"{start + 1},{stop}" if stop - start > 1 else stop
            yield f"{rule * 3} {span} {rule * 4}{lineterm}"
            if any([step[0] in ("replace", own) for step in group]):
                for step in group:
                    yield from [marks[step[0]] + line for line in lines[step[side] : step[side + 1]]]


def IS_CHARACTER_JUNK(ch):
    """Whether it is a space or a tab."""
    return ch in " \t"


def _marked(mark, lines):
    return [f"{mark} {line}" for line in lines]


class Differ:
    """Compares lists of lines, and points at what changed within similar lines."""

    def __init__(self, linejunk=None, charjunk=None):
        self.linejunk = linejunk
        self.charjunk = charjunk

    def compare(self, a, b):
        """Every line, marked with "- ", "+ " or two spaces, and guides marked with "? "."""
        for tag, i1, i2, j1, j2 in SequenceMatcher(self.linejunk, a, b).get_opcodes():
            yield from _marked(" ", a[i1:i2]) if tag == "equal" else self._changed(a[i1:i2], b[j1:j2])

    def _closest_pair(self, old, new):
        best, pair, same = 0.74, None, None
        matcher = SequenceMatcher(self.charjunk)
        for j, after in enumerate(new):
            matcher.set_seq2(after)
            for i, before in enumerate(old):
                matcher.set_seq1(before)
                if before == after:
                    same = same or (i, j)
                elif matcher.real_quick_ratio() > best and matcher.ratio() > best:
                    best, pair = matcher.ratio(), (i, j)
        return pair if best >= 0.75 else same

    def _changed(self, old, new):
        pair = self._closest_pair(old, new)
        if pair is None:
            removed, added = _marked("-", old), _marked("+", new)
            return added + removed if len(new) < len(old) else removed + added
        i, j = pair
        middle = _marked(" ", [old[i]]) if old[i] == new[j] else self._with_guides(old[i], new[j])
        return self._changed(old[:i], new[:j]) + middle + self._changed(old[i + 1 :], new[j + 1 :])

    def _with_guides(self, before, after):
        signs = {"equal": " ", "replace": "^", "delete": "-", "insert": "+"}
        steps, lines = SequenceMatcher(self.charjunk, before, after).get_opcodes(), []
        for mark, text, side in (("-", before, 1), ("+", after, 3)):
            guide = "".join([signs[step[0]] * (step[side + 1] - step[side]) for step in steps])
            # A tab in the line stays a tab in the guide, so that the two line up.
            guide = "".join([c if s == " " and c.isspace() else s for c, s in zip(text, guide)]).rstrip()
            lines += [f"{mark} {text}", f"? {guide}\n"] if guide else [f"{mark} {text}"]
        return lines


def ndiff(a, b, linejunk=None, charjunk=IS_CHARACTER_JUNK):
    """Every line of both lists, marked as Differ marks it."""
    return Differ(linejunk, charjunk).compare(a, b)


def restore(delta, which):
    """The first or the second list of lines again, from what ndiff gave."""
    if which not in (1, 2):
        raise ValueError(f"unknown delta choice (must be 1 or 2): {which!r}")
    return (line[2:] for line in delta if line[:2] in ("  ", "- " if which == 1 else "+ "))
