"""Wrapping, indenting and shortening text."""

_SPACES = " \t\n\r\v\f"


def _is_word(char):
    return char.isalnum() or char == "_"


def _is_letter(char):
    return _is_word(char) and not char.isdecimal()


def _letters_from(word, at, step):
    """Whether two letters, with at most a hyphen between them, lie next to a position."""
    first, second, third = [word[at + step * n] if at + step * n >= 0 else "" for n in (1, 2, 3)]
    return _is_letter(first) and _is_letter(third if second == "-" else second)


def _break_at_hyphens(word):
    """Cuts after the hyphen of a compound word, and on both sides of a dash such as `--`."""
    padded, pieces, start, at = word + "   ", [], 0, word.find("-", 1)
    while at >= 0:
        end = at + 1
        while padded[end] == "-":
            end += 1
        if end - at > 1:
            if (_is_word(word[at - 1]) or word[at - 1] in "!\"'&.,?") and _is_word(padded[end]):
                pieces += word[start:at], word[at:end]
                start = end
        elif _letters_from(padded, at, -1) and _letters_from(padded, at, 1):
            pieces.append(word[start:end])
            start = end
        at = word.find("-", end)
    return [*pieces, word[start:]]


class TextWrapper:
    """Wraps paragraphs with one set of options."""

    def __init__(
        self,
        width=70,
        initial_indent="",
        subsequent_indent="",
        expand_tabs=True,
        replace_whitespace=True,
        fix_sentence_endings=False,
        break_long_words=True,
        drop_whitespace=True,
        break_on_hyphens=True,
        tabsize=8,
        *,
        max_lines=None,
        placeholder=" [...]",
    ):
        self.width = width
        self.initial_indent = initial_indent
        self.subsequent_indent = subsequent_indent
        self.expand_tabs = expand_tabs
        self.replace_whitespace = replace_whitespace
        self.fix_sentence_endings = fix_sentence_endings
        self.break_long_words = break_long_words
        self.drop_whitespace = drop_whitespace
        self.break_on_hyphens = break_on_hyphens
        self.tabsize = tabsize
        self.max_lines = max_lines
        self.placeholder = placeholder

    def _chunks(self, text):
        """The words and runs of white space, between any two of which a line may end."""
        if self.expand_tabs:
            text = text.expandtabs(self.tabsize)
        chunks, start = [], 0
        for end in range(1, len(text) + 1):
            is_space = text[start] in _SPACES
            if end < len(text) and (text[end] in _SPACES) == is_space:
                continue
            run, start = text[start:end], end
            if not is_space:
                chunks += _break_at_hyphens(run) if self.break_on_hyphens else [run]
                continue
            run = " " * len(run) if self.replace_whitespace else run
            if self.fix_sentence_endings and run == " " and chunks:
                ending = chunks[-1][:-1] if chunks[-1][-1] in "\"'" else chunks[-1]
                if ending[-1:] in (".", "!", "?") and "a" <= ending[-2:-1] <= "z":
                    run = "  "
            chunks.append(run)
        return chunks

    def _take_line(self, pending, width):
        """Takes one line's chunks off `pending`, which is in reverse order."""
        line, room = [], width
        while pending and len(pending[-1]) <= room:
            room -= len(pending[-1])
            line.append(pending.pop())
        if pending and len(pending[-1]) > width:
            if self.break_long_words:
                word, cut = pending.pop(), room if width >= 1 else 1
                hyphen = word.rfind("-", 0, cut) if self.break_on_hyphens else -1
                if hyphen > 0 and word[:hyphen].strip("-"):
                    cut = hyphen + 1
                line.append(word[:cut])
                pending += [word[cut:]] if word[cut:] else []
            elif not line:
                line.append(pending.pop())
        if self.drop_whitespace and line and not line[-1].strip():
            line.pop()
        return line

    def _cut_short(self, lines, line, indent):
        while line and not (line[-1].strip() and self._fits(indent + "".join(line))):
            line.pop()
        if line:
            return [*lines, indent + "".join(line) + self.placeholder]
        if lines and self._fits(lines[-1].rstrip()):
            return [*lines[:-1], lines[-1].rstrip() + self.placeholder]
        return [*lines, indent + self.placeholder.lstrip()]

    def _fits(self, text):
        return len(text) + len(self.placeholder) <= self.width

    def wrap(self, text):
        """The paragraph as a list of lines."""
        if self.width <= 0:
            raise ValueError(f"invalid width {self.width!r} (must be > 0)")
        if self.max_lines is not None:
            indent = self.subsequent_indent if self.max_lines > 1 else self.initial_indent
            if len(indent) + len(self.placeholder.lstrip()) > self.width:
                raise ValueError("placeholder too large for max width")
        pending, lines = self._chunks(text)[::-1], []
        while pending:
            indent = self.subsequent_indent if lines else self.initial_indent
            if lines and self.drop_whitespace and not pending[-1].strip():
                pending.pop()
            line = self._take_line(pending, self.width - len(indent))
            if not line:
                continue
            joined = indent + "".join(line)
            if self.max_lines is not None and len(lines) + 1 >= self.max_lines:
                only_space = self.drop_whitespace and len(pending) == 1 and not pending[0].strip()
                if (pending and not only_space) or len(joined) > self.width:
                    return self._cut_short(lines, line, indent)
            lines.append(joined)
        return lines

    def fill(self, text):
        """The paragraph as one string of wrapped lines."""
        return "\n".join(self.wrap(text))


def wrap(text, width=70, **options):
    """Wraps a paragraph into a list of lines. The options are those of TextWrapper."""
    return TextWrapper(width, **options).wrap(text)


def fill(text, width=70, **options):
    """Wraps a paragraph into one string. The options are those of TextWrapper."""
    return TextWrapper(width, **options).fill(text)


def shorten(text, width, **options):
    """Collapses white space, and drops words from the end until the text fits."""
    return TextWrapper(width, max_lines=1, **options).fill(" ".join(text.split()))


def dedent(text):
    """Removes the leading white space that all lines have in common."""
    lines = [line if line.strip(" \t") else "" for line in text.split("\n")]
    margins = [line[: len(line) - len(line.lstrip(" \t"))] for line in lines if line]
    common, last = min(margins, default=""), max(margins, default="")
    while not last.startswith(common):
        common = common[:-1]
    return "\n".join([line[len(common) :] for line in lines])


def indent(text, prefix, predicate=None):
    """Puts a prefix before each line that is not blank, or that the predicate accepts."""
    wanted = predicate or str.strip
    return "".join([prefix + line if wanted(line) else line for line in text.splitlines(True)])
