"""The environment, and files within --allowed-paths."""
import _host
import os.path as path

sep = "/"
linesep = "\n"
name = "posix"
platform = _host.platform


class _Environment(dict):
    """Scriptling's tools read it both as os.environ and as os.environ()."""

    def __call__(self):
        return self


environ = _Environment(_host.ask("environment"))


def getenv(key, default=None):
    """A variable of the server's environment."""
    return environ.get(key, default)


def getcwd():
    return _host.ask("cwd")


def fspath(path):
    return str(path)


def listdir(path="."):
    """The names in a folder, sorted."""
    return [entry[0] for entry in _host.ask("list", str(path))]


def walk(top):
    """Yields (folder, folders, files) for a folder and each one below it. Links are not followed."""
    entries = _host.ask("list", str(top))
    folders = [entry[0] for entry in entries if entry[1]]
    yield str(top), folders, [entry[0] for entry in entries if not entry[1]]
    for folder in folders:
        yield from walk(path.join(top, folder))


def read_bytes(path):
    return _host.ask("read", str(path))


def read_file(path):
    """A file's text."""
    return read_bytes(path).decode()


def write_file(path, content):
    """Replaces a file with text or bytes."""
    _host.ask("write", str(path), content, "w")


def append_file(path, content):
    _host.ask("write", str(path), content, "a")


def remove(path):
    _host.ask("remove", str(path))


unlink = remove


def mkdir(path, mode=0o777):
    _host.ask("mkdir", str(path), False, mode)


def makedirs(path, mode=0o777, exist_ok=True):
    """Makes a folder and its parents. One that is there already is no error."""
    _host.ask("mkdir", str(path), True, mode)


def rmdir(path):
    _host.ask("rmdir", str(path))


def rename(old, new):
    _host.ask("rename", str(old), str(new))


replace = rename
