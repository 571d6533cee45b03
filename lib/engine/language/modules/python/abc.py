"""Abstract base classes, which cannot be instantiated until a subclass fills in their methods."""


def abstractmethod(funcobj):
    """A decorator for a method that a subclass must define."""
    funcobj.__isabstractmethod__ = True
    return funcobj


def abstractproperty(fget):
    """The older way to write property above abstractmethod."""
    return property(abstractmethod(fget))


def abstractclassmethod(callable):
    """The older way to write classmethod above abstractmethod."""
    return classmethod(abstractmethod(callable))


def abstractstaticmethod(callable):
    """The older way to write staticmethod above abstractmethod."""
    return staticmethod(abstractmethod(callable))


def _is_abstract(member):
    if isinstance(member, property):
        return any([_is_abstract(part) for part in (member.fget, member.fset, member.fdel)])
    if isinstance(member, (classmethod, staticmethod)):
        member = member.__func__
    return getattr(member, "__isabstractmethod__", False)


def update_abstractmethods(cls):
    """Works out again which methods of a class are abstract, after some were added to it."""
    if isinstance(cls, ABCMeta):
        names = [name for name, member in vars(cls).items() if _is_abstract(member)]
        for base in cls.__bases__:
            inherited = getattr(base, "__abstractmethods__", ())
            names += [name for name in inherited if _is_abstract(getattr(cls, name, None))]
        cls.__abstractmethods__ = frozenset(names)
    return cls


class ABCMeta(type):
    """The metaclass of abstract classes."""

    def __new__(mcls, name, bases, namespace, /, **kwargs):
        cls = super().__new__(mcls, name, bases, namespace, **kwargs)
        cls._abc_registered = ()
        return update_abstractmethods(cls)

    def register(cls, subclass):
        """Makes isinstance and issubclass count another class as derived from this one."""
        if not isinstance(subclass, type):
            raise TypeError("Can only register classes")
        if not issubclass(subclass, cls):
            if issubclass(cls, subclass):
                raise RuntimeError("Refusing to create an inheritance cycle")
            cls._abc_registered += (subclass,)
        return subclass

    def __instancecheck__(cls, instance):
        return issubclass(type(instance), cls)

    def __subclasscheck__(cls, subclass):
        if not isinstance(subclass, type):
            raise TypeError("issubclass() arg 1 must be a class")
        verdict = cls.__subclasshook__(subclass)
        if verdict is not NotImplemented:
            return verdict
        if cls in subclass.__mro__:
            return True
        return issubclass(subclass, cls._abc_registered + tuple(cls.__subclasses__()))


class ABC(metaclass=ABCMeta):
    """A base class that makes its subclasses abstract classes."""

    __slots__ = ()
