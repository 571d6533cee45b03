"""Messages with levels. They go to the script's log."""

import time as _time
import traceback as _traceback

import _host
import _objects

NOTSET, DEBUG, INFO, WARNING, ERROR, CRITICAL = 0, 10, 20, 30, 40, 50
WARN, FATAL = WARNING, CRITICAL
BASIC_FORMAT = "%(levelname)s:%(name)s:%(message)s"

_names = {0: "NOTSET", 10: "DEBUG", 20: "INFO", 30: "WARNING", 40: "ERROR", 50: "CRITICAL"}
_levels = {"WARN": WARN, "FATAL": FATAL} | {name: level for level, name in _names.items()}
_disabled_up_to = NOTSET


def getLevelName(level):
    """A level's name, or a name's level."""
    return _names.get(level, _levels.get(level, f"Level {level}"))


def addLevelName(level, levelName):
    """Gives a level a name."""
    _names[level] = levelName
    _levels[levelName] = level


def disable(level=CRITICAL):
    """Drops every message up to this level."""
    global _disabled_up_to
    _disabled_up_to = _level_of(level)


def _level_of(level):
    if isinstance(level, int):
        return level
    if not isinstance(level, str):
        raise TypeError(f"Level not an integer or a valid string: {level!r}")
    if level not in _levels:
        raise ValueError(f"Unknown level: {level!r}")
    return _levels[level]


class LogRecord:
    """One message, with what is known about it."""

    def __init__(self, name, level, pathname, lineno, msg, args, exc_info, func=None, sinfo=None):
        self.name = name
        self.levelno = level
        self.levelname = getLevelName(level)
        self.pathname = self.filename = self.module = pathname
        self.lineno = lineno
        self.funcName = func
        self.msg = msg
        self.args = args[0] if args and len(args) == 1 and isinstance(args[0], dict) and args[0] else args
        self.exc_info = exc_info
        self.created = _time.time()
        self.msecs = int(self.created % 1 * 1000) + 0.0

    def getMessage(self):
        """The message, with its arguments filled in."""
        return str(self.msg) % self.args if self.args else str(self.msg)


class Formatter:
    """Turns a record into text, by a format such as "%(levelname)s %(message)s"."""

    def __init__(self, fmt=None, datefmt=None, style="%", validate=True, *, defaults=None):
        if style not in ("%", "{", "$"):
            raise ValueError("Style must be one of: %,{,$")
        self._fmt = fmt or {"%": "%(message)s", "{": "{message}", "$": "${message}"}[style]
        self._style = style
        self._defaults = defaults or {}
        self.datefmt = datefmt

    def formatTime(self, record, datefmt=None):
        """The record's time, in UTC."""
        text = _time.strftime(datefmt or "%Y-%m-%d %H:%M:%S", _time.gmtime(record.created))
        return text if datefmt else f"{text},{int(record.msecs):03}"

    def formatException(self, ei):
        """The traceback of a record's exc_info."""
        return "".join(_traceback.format_exception(ei[1])).removesuffix("\n")

    def format(self, record):
        """The record as text."""
        record.message = record.getMessage()
        if "asctime" in self._fmt:
            record.asctime = self.formatTime(record, self.datefmt)
        fields = self._defaults | vars(record)
        if self._style == "$":
            from string import Template

            text = Template(self._fmt).substitute(fields)
        else:
            text = self._fmt % fields if self._style == "%" else self._fmt.format(**fields)
        if record.exc_info:
            return text.removesuffix("\n") + "\n" + self.formatException(record.exc_info)
        return text


class Filter:
    """Lets through the records of one logger and those below it."""

    def __init__(self, name=""):
        self.name = name

    def filter(self, record):
        """Whether to keep the record."""
        return not self.name or (record.name + ".").startswith(self.name + ".")


class Filterer:
    """What loggers and handlers share: a level and filters."""

    def __init__(self, level=NOTSET):
        self.filters = []
        self.setLevel(level)

    def setLevel(self, level):
        """Drops the messages below a level."""
        self.level = _level_of(level)

    def addFilter(self, filter):
        """Adds a Filter, or a function of a record."""
        if filter not in self.filters:
            self.filters.append(filter)

    def removeFilter(self, filter):
        """Removes a filter."""
        self.filters = [each for each in self.filters if each is not filter]

    def filter(self, record):
        """Whether every filter keeps the record."""
        return all(getattr(each, "filter", each)(record) for each in self.filters)


class Handler(Filterer):
    """Sends records somewhere. A subclass defines emit."""

    formatter = None

    def setFormatter(self, fmt):
        """Sets how records become text."""
        self.formatter = fmt

    def format(self, record):
        """The record as text."""
        return (self.formatter or Formatter()).format(record)

    def handle(self, record):
        """Emits the record, unless a filter drops it."""
        if self.filter(record):
            self.emit(record)

    def emit(self, record):
        """Sends the record."""
        raise NotImplementedError("emit must be implemented by Handler subclasses")

    def flush(self):
        """Does nothing: no record is held back."""

    close = flush


class NullHandler(Handler):
    """Drops every record."""

    def emit(self, record):
        pass


class StreamHandler(Handler):
    """Writes each record as a line, to a stream or else to the script's log."""

    terminator = "\n"

    def __init__(self, stream=None):
        super().__init__()
        self.stream = stream

    def emit(self, record):
        # As in CPython, a message that cannot be formatted is reported, and fails nothing.
        try:
            text, stream = self.format(record) + self.terminator, self.stream
        except Exception as problem:
            text = f"--- Logging error ---\n{problem!r}\nMessage: {record.msg!r}\n"
            stream = None
        # The log is not standard output, so redirect_stdout does not take it.
        redirected = _host.swap_output(None)
        try:
            print(text, end="", file=stream)
        finally:
            _host.swap_output(redirected)


lastResort = StreamHandler()
lastResort.setLevel(WARNING)


class _Levels:
    """One method for each level, on top of `log`."""

    def debug(self, msg, *args, **kwargs):
        """Logs at the level DEBUG."""
        self.log(DEBUG, msg, *args, **kwargs)

    def info(self, msg, *args, **kwargs):
        """Logs at the level INFO."""
        self.log(INFO, msg, *args, **kwargs)

    def warning(self, msg, *args, **kwargs):
        """Logs at the level WARNING."""
        self.log(WARNING, msg, *args, **kwargs)

    def error(self, msg, *args, **kwargs):
        """Logs at the level ERROR."""
        self.log(ERROR, msg, *args, **kwargs)

    def exception(self, msg, *args, exc_info=True, **kwargs):
        """Logs at the level ERROR, with the traceback of the exception being handled."""
        self.log(ERROR, msg, *args, exc_info=exc_info, **kwargs)

    def critical(self, msg, *args, **kwargs):
        """Logs at the level CRITICAL."""
        self.log(CRITICAL, msg, *args, **kwargs)

    warn = warning
    fatal = critical


class Logger(Filterer, _Levels):
    """A named source of messages. Get one with getLogger."""

    def __init__(self, name, level=NOTSET):
        super().__init__(level)
        self.name = name
        self.handlers = []
        self.propagate = True
        self.disabled = False

    @property
    def parent(self):
        """The nearest logger above this one."""
        name = self.name
        while "." in name:
            name = name.rpartition(".")[0]
            if name in _loggers:
                return _loggers[name]
        return None if self is root else root

    def getChild(self, suffix):
        """The logger with this name below this one."""
        return getLogger(suffix if self is root else f"{self.name}.{suffix}")

    def getEffectiveLevel(self):
        """Its own level, or else that of the nearest logger above that has one."""
        return self.level or (NOTSET if self is root else self.parent.getEffectiveLevel())

    def isEnabledFor(self, level):
        """Whether a message of this level would be logged."""
        return not self.disabled and level > _disabled_up_to and level >= self.getEffectiveLevel()

    def addHandler(self, hdlr):
        """Adds a handler."""
        if hdlr not in self.handlers:
            self.handlers.append(hdlr)

    def removeHandler(self, hdlr):
        """Removes a handler."""
        self.handlers = [each for each in self.handlers if each is not hdlr]

    def _all_handlers(self):
        above = self.parent if self.propagate else None
        return self.handlers + ([] if above is None else above._all_handlers())

    def hasHandlers(self):
        """Whether any handler gets its messages."""
        return bool(self._all_handlers())

    def log(self, level, msg, *args, exc_info=None, extra=None, stack_info=False, stacklevel=1):
        """Logs msg % args at a level."""
        if not isinstance(level, int):
            raise TypeError("level must be an integer")
        if not self.isEnabledFor(level):
            return
        if exc_info and not isinstance(exc_info, tuple):
            exception = exc_info if isinstance(exc_info, BaseException) else _objects.handled()
            exc_info = (exception and type(exception), exception, None)
        record = LogRecord(self.name, level, "(unknown file)", 0, msg, args, exc_info, "(unknown function)")
        for key, value in (extra or {}).items():
            if key in ("message", "asctime") or key in vars(record):
                raise KeyError(f"Attempt to overwrite {key!r} in LogRecord")
            setattr(record, key, value)
        self.handle(record)

    def handle(self, record):
        """Gives a record to its handlers, and to those of the loggers above."""
        if self.filter(record):
            for handler in self._all_handlers() or [lastResort]:
                if record.levelno >= handler.level:
                    handler.handle(record)

    def __repr__(self):
        kind = "RootLogger" if self is root else type(self).__name__
        return f"<{kind} {self.name} ({getLevelName(self.getEffectiveLevel())})>"


class LoggerAdapter(_Levels):
    """A logger that adds the same extra fields to every message."""

    def __init__(self, logger, extra=None):
        self.logger = logger
        self.extra = extra

    def process(self, msg, kwargs):
        """The message and the keywords to log."""
        return msg, kwargs | {"extra": self.extra}

    def log(self, level, msg, *args, **kwargs):
        """Logs msg % args at a level."""
        if self.logger.isEnabledFor(level):
            msg, kwargs = self.process(msg, kwargs)
            self.logger.log(level, msg, *args, **kwargs)


root = Logger("root", WARNING)
_loggers = {}


def getLogger(name=None):
    """The logger with a name, or else the root logger. It shows warnings and worse until a level is set."""
    if not name or name == "root":
        return root
    if not isinstance(name, str):
        raise TypeError("A logger name must be a string")
    if name not in _loggers:
        _loggers[name] = Logger(name)
    return _loggers[name]


def basicConfig(
    *, level=None, format=None, datefmt=None, style="%", stream=None, handlers=None, force=False
):
    """Gives the root logger a handler, a format and a level, unless it has a handler already."""
    if root.handlers and not force:
        return
    if format is None:
        format, style = BASIC_FORMAT, "%"
    root.handlers = [StreamHandler(stream)] if handlers is None else list(handlers)
    for handler in root.handlers:
        handler.formatter = handler.formatter or Formatter(format, datefmt, style)
    if level is not None:
        root.setLevel(level)


class _Configuring(_Levels):
    def log(self, level, msg, *args, **kwargs):
        """Logs msg % args at a level, on the root logger."""
        basicConfig()
        root.log(level, msg, *args, **kwargs)


_shortcuts = _Configuring()
log = _shortcuts.log
debug = _shortcuts.debug
info = _shortcuts.info
warning = _shortcuts.warning
warn = _shortcuts.warning
error = _shortcuts.error
exception = _shortcuts.exception
critical = _shortcuts.critical
fatal = _shortcuts.critical
