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
_first_record_time = None


def getLevelName(level):
    """A level's name, or a name's level."""
    return _names.get(level, _levels.get(level, f"Level {level}"))


def getLevelNamesMapping():
    """Each level, by its name."""
    return dict(_levels)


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


def _milliseconds_since_first(now):
    global _first_record_time
    if _first_record_time is None:
        _first_record_time = now
    return (now - _first_record_time) * 1000


class LogRecord:
    """One message, with what is known about it."""

    def __init__(self, name, level, pathname, lineno, msg, args, exc_info, func=None, sinfo=None):
        self.name = name
        self.levelno = level
        self.levelname = getLevelName(level)
        self.pathname = pathname
        self.filename = (pathname or "").rpartition("/")[2]
        self.module = self.filename.removesuffix(".py")
        self.lineno = lineno
        self.funcName = func
        self.msg = msg
        self.args = args[0] if args and len(args) == 1 and isinstance(args[0], dict) and args[0] else args
        self.exc_info = exc_info
        self.exc_text = None
        self.stack_info = sinfo
        self.thread = self.process = 1
        self.threadName, self.processName = "MainThread", "MainProcess"
        self.created = _time.time()
        self.relativeCreated = _milliseconds_since_first(self.created)
        self.msecs = int(self.created % 1 * 1000) + 0.0

    def getMessage(self):
        """The message, with its arguments filled in."""
        return str(self.msg) % self.args if self.args else str(self.msg)


_record_factory = LogRecord


def getLogRecordFactory():
    """What makes each record."""
    return _record_factory


def setLogRecordFactory(factory):
    """Sets what makes each record, for example to add a field to all of them."""
    global _record_factory
    _record_factory = factory


def makeLogRecord(dict):
    """A record with these attributes."""
    record = _record_factory(None, None, "", 0, "", (), None, None)
    for name, value in dict.items():
        setattr(record, name, value)
    return record


class Formatter:
    """Turns a record into text, by a format such as "%(levelname)s %(message)s"."""

    converter = _time.gmtime
    default_time_format = "%Y-%m-%d %H:%M:%S"
    default_msec_format = "%s,%03d"

    def __init__(self, fmt=None, datefmt=None, style="%", validate=True, *, defaults=None):
        if style not in ("%", "{", "$"):
            raise ValueError("Style must be one of: %,{,$")
        self._fmt = fmt or {"%": "%(message)s", "{": "{message}", "$": "${message}"}[style]
        self._style = style
        self._defaults = defaults or {}
        self.datefmt = datefmt

    def formatTime(self, record, datefmt=None):
        """The record's time, in UTC."""
        convert = vars(self).get("converter", type(self).converter)
        # CPython's own converters are builtins, which do not become methods of a class.
        if convert not in (_time.gmtime, _time.localtime):
            convert = self.converter
        text = _time.strftime(datefmt or self.default_time_format, convert(record.created))
        if datefmt or not self.default_msec_format:
            return text
        return self.default_msec_format % (text, record.msecs)

    def formatException(self, ei):
        """The traceback of a record's exc_info."""
        return "".join(_traceback.format_exception(ei[1])).removesuffix("\n")

    def formatStack(self, stack_info):
        """The text of a record's stack_info."""
        return stack_info

    def usesTime(self):
        """Whether the format shows the time."""
        return "asctime" in self._fmt

    def formatMessage(self, record):
        """The format, with the record's fields filled in."""
        fields = self._defaults | vars(record)
        if self._style == "$":
            from string import Template

            return Template(self._fmt).substitute(fields)
        return self._fmt % fields if self._style == "%" else self._fmt.format(**fields)

    def format(self, record):
        """The record as text."""
        record.message = record.getMessage()
        if self.usesTime():
            record.asctime = self.formatTime(record, self.datefmt)
        text = self.formatMessage(record)
        if record.exc_info and not record.exc_text:
            record.exc_text = self.formatException(record.exc_info)
        for more in record.exc_text, record.stack_info and self.formatStack(record.stack_info):
            if more:
                text = text.removesuffix("\n") + "\n" + more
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


def _write(text, stream):
    # The log is not standard output, so redirect_stdout does not take it.
    redirected = _host.swap_output(None)
    try:
        print(text, end="", file=stream)
    finally:
        _host.swap_output(redirected)


class Handler(Filterer):
    """Sends records somewhere. A subclass defines emit."""

    formatter = None
    name = None

    def set_name(self, name):
        """Names the handler."""
        self.name = name

    def get_name(self):
        """The handler's name."""
        return self.name

    def handleError(self, record):
        """Reports, in the script's log, why a record could not be sent."""
        _write(f"--- Logging error ---\n{_objects.handled()!r}\nMessage: {record.msg!r}\n", None)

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

    def setStream(self, stream):
        """Changes the stream, and gives the old one."""
        old, self.stream = self.stream, stream
        return None if old is stream else old

    def emit(self, record):
        # As in CPython, a message that cannot be formatted is reported, and fails nothing.
        try:
            _write(self.format(record) + self.terminator, self.stream)
        except Exception:
            self.handleError(record)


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
            exc_info = (exception and type(exception), exception, exception and exception.__traceback__)
        calls = _objects.frames(_objects.stack()) or [("(unknown file)", 0, "(unknown function)", "")]
        calls = calls[: max(1, len(calls) + 1 - stacklevel)]
        file, line, function, _ = calls[-1]
        stack = None
        if stack_info:
            stack = "Stack (most recent call last):\n" + "".join(_traceback.format_list(calls))[:-1]
        record = _record_factory(self.name, level, file, line, msg, args, exc_info, function, stack)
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

    def __getattr__(self, name):
        if name in ("name", "setLevel", "getEffectiveLevel", "isEnabledFor", "hasHandlers"):
            return getattr(self.logger, name)
        raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")

    def log(self, level, msg, *args, **kwargs):
        """Logs msg % args at a level."""
        if self.logger.isEnabledFor(level):
            msg, kwargs = self.process(msg, kwargs)
            self.logger.log(level, msg, *args, **kwargs)


root = Logger.root = Logger("root", WARNING)
_loggers = {}
_logger_class = Logger


def getLoggerClass():
    """The class of new loggers."""
    return _logger_class


def setLoggerClass(klass):
    """Sets the class of new loggers."""
    global _logger_class
    if not issubclass(klass, Logger):
        raise TypeError(f"logger not derived from logging.Logger: {klass.__name__}")
    _logger_class = klass


def shutdown():
    """Does nothing: no record is held back."""


def getLogger(name=None):
    """The logger with a name, or else the root logger. It shows warnings and worse until a level is set."""
    if not name or name == "root":
        return root
    if not isinstance(name, str):
        raise TypeError("A logger name must be a string")
    if name not in _loggers:
        _loggers[name] = _logger_class(name)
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
