"""Paths as strings."""
import _host

sep = "/"


def isabs(path):
    return str(path).startswith("/")


def join(path, *others):
    joined = str(path)
    for other in map(str, others):
        if isabs(other) or not joined:
            joined = other
        else:
            joined += other if joined.endswith("/") else "/" + other
    return joined


def split(path):
    folder, slash, name = str(path).rpartition("/")
    return folder.rstrip("/") or folder + slash, name


def dirname(path):
    return split(path)[0]


def basename(path):
    return split(path)[1]


def splitext(path):
    path = str(path)
    if "." not in basename(path).lstrip("."):
        return path, ""
    stem, dot, extension = path.rpartition(".")
    return stem, dot + extension


def normpath(path):
    return _host.normalize(str(path))


def abspath(path):
    return normpath(path if isabs(path) else join(_host.ask("cwd"), path))


def realpath(path):
    return _host.ask("realpath", str(path))


def expanduser(path):
    path = str(path)
    if path != "~" and not path.startswith("~/"):
        return path
    return _host.ask("environment").get("HOME", "~") + path[1:]


def relpath(path, start="."):
    target, base = ([part for part in abspath(it).split("/") if part] for it in (path, start))
    while target and base and target[0] == base[0]:
        del target[0], base[0]
    return "/".join([".."] * len(base) + target) or "."


def _kind(path):
    try:
        return _host.ask("stat", str(path))["kind"]
    except (FileNotFoundError, NotADirectoryError):
        return None


def exists(path):
    return _kind(path) is not None


def isfile(path):
    return _kind(path) == "file"


def isdir(path):
    return _kind(path) == "folder"


def getsize(path):
    return _host.ask("stat", str(path))["size"]


def getmtime(path):
    return float(_host.ask("stat", str(path))["modified"])
