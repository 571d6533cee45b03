"""Paths as objects, for files within --allowed-paths."""
import os


def _matches(name, pattern):
    import re

    wildcards = {"*": ".*", "?": ".", "[": "[", "]": "]", "-": "-"}
    regex = "".join(wildcards.get(char) or re.escape(char) for char in pattern)
    return re.fullmatch(regex.replace("[!", "[^"), name) is not None


class Path:
    def __init__(self, *segments):
        text = os.path.join("", *segments)
        root = ("/",) if text.startswith("/") else ()
        self.parts = root + tuple(part for part in text.split("/") if part not in ("", "."))

    @classmethod
    def cwd(cls):
        return cls(os.getcwd())

    @classmethod
    def home(cls):
        return cls("~").expanduser()

    def __str__(self):
        return os.path.join("", *self.parts) or "."

    as_posix = __fspath__ = __str__

    def __repr__(self):
        return f"PosixPath({str(self)!r})"

    def __eq__(self, other):
        return isinstance(other, Path) and self.parts == other.parts

    def __lt__(self, other):
        return self.parts < other.parts

    def __hash__(self):
        return hash(self.parts)

    def joinpath(self, *others):
        return Path(self, *others)

    def __truediv__(self, other):
        return Path(self, other)

    def __rtruediv__(self, other):
        return Path(other, self)

    @property
    def name(self):
        return "" if self.parts in ((), ("/",)) else self.parts[-1]

    @property
    def stem(self):
        return os.path.splitext(self.name)[0]

    @property
    def suffix(self):
        return os.path.splitext(self.name)[1]

    @property
    def parent(self):
        return Path(*self.parts[:-1]) if self.name else self

    @property
    def parents(self):
        return (self.parent, *self.parent.parents) if self.name else ()

    def with_name(self, name):
        return self.parent / name

    def with_suffix(self, suffix):
        return self.with_name(self.stem + suffix)

    def is_absolute(self):
        return os.path.isabs(self)

    def is_relative_to(self, other):
        base = Path(other)
        return base == self or base in self.parents

    def relative_to(self, other):
        if not self.is_relative_to(other):
            raise ValueError(f"{str(self)!r} is not in the subpath of {str(other)!r}")
        return Path(*self.parts[len(Path(other).parts):])

    def absolute(self):
        return Path.cwd() / self

    def resolve(self):
        return Path(os.path.realpath(self))

    def expanduser(self):
        return Path(os.path.expanduser(self))

    def exists(self):
        return os.path.exists(self)

    def is_file(self):
        return os.path.isfile(self)

    def is_dir(self):
        return os.path.isdir(self)

    def iterdir(self):
        return iter([self / name for name in os.listdir(self)])

    def glob(self, pattern):
        first, _, rest = pattern.partition("/")
        if first == "**":
            found = [Path(folder) for folder, _, _ in os.walk(self)]
        else:
            found = [child for child in self.iterdir() if _matches(child.name, first)]
        for path in found:
            if not rest:
                yield path
            elif path.is_dir():
                yield from path.glob(rest)

    def rglob(self, pattern):
        return self.glob("**/" + pattern)

    def open(self, mode="r", buffering=-1, encoding=None, errors=None, newline=None):
        return open(self, mode, buffering, encoding, errors, newline)

    def read_bytes(self):
        return os.read_bytes(self)

    def read_text(self, encoding="utf-8", errors="strict"):
        return self.read_bytes().decode(encoding, errors).replace("\r\n", "\n")

    def write_bytes(self, data):
        os.write_file(self, data)
        return len(data)

    def write_text(self, data, encoding="utf-8"):
        os.write_file(self, data.encode(encoding))
        return len(data)

    def touch(self):
        os.append_file(self, "")

    def mkdir(self, mode=0o777, parents=False, exist_ok=False):
        if parents:
            os.makedirs(self, mode)
        elif not (exist_ok and self.is_dir()):
            os.mkdir(self, mode)

    def rmdir(self):
        os.rmdir(self)

    def unlink(self, missing_ok=False):
        try:
            os.remove(self)
        except FileNotFoundError:
            if not missing_ok:
                raise

    def rename(self, target):
        os.rename(self, target)
        return Path(target)


PosixPath = PurePath = Path
