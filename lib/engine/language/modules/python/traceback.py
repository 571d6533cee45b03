"""An exception and its traceback as text."""

import _objects

_NOT_GIVEN = object()
_CAUSE = "\nThe above exception was the direct cause of the following exception:\n\n"
_CONTEXT = "\nDuring handling of the above exception, another exception occurred:\n\n"


def _exception_among(exc, value):
    """Callers give the exception alone, or else its class and then the exception."""
    return exc if value is _NOT_GIVEN else value


def format_exception_only(exc, /, value=_NOT_GIVEN):
    """The lines that name an exception and give its message and notes."""
    exception = _exception_among(exc, value)
    if exception is None:
        return ["NoneType: None\n"]
    kind, message = type(exception), str(exception)
    prefix = "" if kind.__module__ in ("builtins", "__main__") else kind.__module__ + "."
    first = prefix + kind.__qualname__ + (message and ": " + message)
    notes = [line for note in getattr(exception, "__notes__", ()) for line in note.split("\n")]
    return [line + "\n" for line in (first, *notes)]


class FrameSummary:
    """One call: its filename, lineno, name and line."""

    def __init__(self, filename, lineno, name, *, line=None):
        self.filename, self.lineno, self.name, self.line = filename, lineno, name, line

    def __getitem__(self, index):
        return (self.filename, self.lineno, self.name, self.line)[index]

    def __len__(self):
        return 4

    def __repr__(self):
        return f"<FrameSummary file {self.filename}, line {self.lineno} in {self.name}>"


class StackSummary(list):
    """A list of FrameSummary objects, outermost first."""

    def format(self):
        """The text of each call."""
        return format_list(self)


def format_list(extracted_list):
    """The text of each call that extract_tb or extract_stack gave."""
    return [
        f'  File "{filename}", line {number}, in {function}\n' + (f"    {text}\n" if text else "")
        for filename, number, function, text in extracted_list
    ]


def extract_tb(tb, limit=None):
    """The calls in an exception's __traceback__."""
    frames = _objects.frames(tb)
    if limit is not None:
        frames = frames[:limit] if limit >= 0 else frames[limit:]
    return StackSummary([FrameSummary(*place, line=text) for *place, text in frames])


def format_tb(tb, limit=None):
    """The text of each call in an exception's __traceback__."""
    return extract_tb(tb, limit).format()


def print_tb(tb, limit=None, file=None):
    """Prints the calls in an exception's __traceback__."""
    print("".join(format_tb(tb, limit)), end="", file=file)


def extract_stack(*, limit=None):
    """The calls that led here."""
    return extract_tb(_objects.stack(), limit and -limit)


def format_stack(*, limit=None):
    """The text of each call that led here."""
    return extract_stack(limit=limit).format()


def print_stack(*, limit=None, file=None):
    """Prints the calls that led here."""
    print("".join(format_stack(limit=limit)), end="", file=file)


def _format_one(exception, limit):
    lines = [] if exception is None else format_tb(exception.__traceback__, limit)
    heading = ["Traceback (most recent call last):\n"] if lines else []
    return heading + lines + format_exception_only(exception)


def format_exception(exc, /, value=_NOT_GIVEN, tb=None, limit=None, chain=True):
    """The lines of an exception's traceback, after those of the exceptions that led to it."""
    exception = _exception_among(exc, value)
    lines, seen = _format_one(exception, limit), {id(exception)}
    while chain and exception is not None:
        link = _CONTEXT if exception.__cause__ is None else _CAUSE
        if exception.__cause__ is None and exception.__suppress_context__:
            break
        exception = exception.__context__ if link is _CONTEXT else exception.__cause__
        if exception is None or id(exception) in seen:
            break
        seen.add(id(exception))
        lines = [*_format_one(exception, limit), link, *lines]
    return lines


def format_exc(limit=None, chain=True):
    """The traceback of the exception being handled, as one string."""
    return "".join(format_exception(_objects.handled(), limit=limit, chain=chain))


def print_exception(exc, /, value=_NOT_GIVEN, tb=None, limit=None, file=None, chain=True):
    """Prints an exception's traceback."""
    print("".join(format_exception(exc, value, limit=limit, chain=chain)), end="", file=file)


def print_exc(limit=None, file=None, chain=True):
    """Prints the traceback of the exception being handled."""
    print(format_exc(limit, chain), end="", file=file)
