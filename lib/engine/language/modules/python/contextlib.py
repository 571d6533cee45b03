"""Helpers for the with statement."""

from _host import swap_output as _swap_output
from functools import wraps as _wraps


class AbstractContextManager:
    """A base class whose __enter__ gives the object itself."""

    def __enter__(self):
        return self

    def __exit__(self, kind, error, traceback):
        return None

    def __class_getitem__(cls, item):
        return cls


class ContextDecorator:
    """A base class that lets a context manager be used as a decorator."""

    def _fresh(self):
        return self

    def __call__(self, function):
        @_wraps(function)
        def wrapper(*args, **kwargs):
            with self._fresh():
                return function(*args, **kwargs)

        return wrapper


class _GeneratorContextManager(ContextDecorator):
    def __init__(self, start):
        self._start = start
        self._generator = start()

    def _fresh(self):
        return _GeneratorContextManager(self._start)

    def __enter__(self):
        try:
            return next(self._generator)
        except StopIteration:
            raise RuntimeError("generator didn't yield") from None

    def __exit__(self, kind, error, traceback):
        try:
            if kind is None:
                next(self._generator)
            else:
                self._generator.throw(error)
        except StopIteration as stop:
            return kind is not None and stop is not error
        except BaseException as raised:
            if raised is error or isinstance(error, StopIteration) and raised.__cause__ is error:
                return False
            raise
        raise RuntimeError("generator didn't stop" + ("" if kind is None else " after throw()"))


def contextmanager(func):
    """A decorator that turns a generator with one yield into a context manager."""

    @_wraps(func)
    def start(*args, **kwargs):
        return _GeneratorContextManager(lambda: func(*args, **kwargs))

    return start


class suppress:
    """Ignores the given kinds of exception."""

    def __init__(self, *exceptions):
        self._exceptions = exceptions

    def __enter__(self):
        return None

    def __exit__(self, kind, error, traceback):
        return kind is not None and issubclass(kind, self._exceptions)


class nullcontext(AbstractContextManager):
    """Does nothing, and gives enter_result."""

    def __init__(self, enter_result=None):
        self.enter_result = enter_result

    def __enter__(self):
        return self.enter_result


class closing:
    """Calls thing.close() at the end of the block."""

    def __init__(self, thing):
        self.thing = thing

    def __enter__(self):
        return self.thing

    def __exit__(self, kind, error, traceback):
        self.thing.close()


class redirect_stdout:
    """Sends what print writes to new_target.write."""

    def __init__(self, new_target):
        self._target = new_target
        self._earlier = []

    def __enter__(self):
        self._earlier.append(_swap_output(self._target))
        return self._target

    def __exit__(self, kind, error, traceback):
        _swap_output(self._earlier.pop())


class redirect_stderr(nullcontext):
    """Gives new_target, and sends it nothing: a script has no standard error."""

    def __init__(self, new_target):
        super().__init__(new_target)


class ExitStack(AbstractContextManager):
    """Collects context managers and callbacks, and leaves them in reverse order."""

    def __init__(self):
        self._exits = []

    def enter_context(self, cm):
        """Enters a context manager, and gives what its __enter__ gives."""
        result = cm.__enter__()
        self._exits.append(cm.__exit__)
        return result

    def push(self, exit):
        """Adds a context manager's __exit__, or a function like it."""
        self._exits.append(getattr(exit, "__exit__", exit))
        return exit

    def callback(self, callback, /, *args, **kwargs):
        """Adds a function to call on the way out."""

        def leave(kind, error, traceback):
            callback(*args, **kwargs)

        self._exits.append(leave)
        return callback

    def pop_all(self):
        """Moves everything collected to a new stack."""
        moved = type(self)()
        moved._exits, self._exits = self._exits, []
        return moved

    def close(self):
        """Leaves everything now."""
        self.__exit__(None, None, None)

    def __exit__(self, kind, error, traceback):
        pending = error
        while self._exits:
            try:
                if self._exits.pop()(None if pending is None else type(pending), pending, None):
                    pending = None
            except BaseException as raised:
                pending = raised
        if pending is not None and pending is not error:
            raise pending
        return pending is None
