"""The objects that stand for types in annotations, for typing and collections.abc."""


def describe(annotation):
    if isinstance(annotation, type):
        prefix = "" if annotation.__module__ == "builtins" else annotation.__module__ + "."
        return prefix + annotation.__qualname__
    if isinstance(annotation, list):
        return f"[{', '.join(map(describe, annotation))}]"
    return "..." if annotation is ... else repr(annotation)


class Form:
    """A name such as List or Literal, with the arguments that it was subscripted with."""

    def __init__(self, name, origin=None, arguments=()):
        self._name = name
        self._arguments = arguments
        self.__origin__ = self if origin is None else origin

    @property
    def __args__(self):
        return self._arguments[:1] if self._name == "typing.Annotated" else self._arguments

    def __getitem__(self, key):
        arguments = key if isinstance(key, tuple) else (key,)
        if self._name == "typing.Optional":
            return union(key, None)
        if self._name == "typing.Union":
            return union(*arguments)
        if self._name != "typing.Literal":
            arguments = tuple(type(None) if item is None else item for item in arguments)
        return Form(self._name, self.__origin__, arguments)

    def __mro_entries__(self, bases):
        origin = self.__origin__
        return (origin if isinstance(origin, type) else self,)

    def __or__(self, other):
        return union(self, other)

    def __ror__(self, other):
        return union(other, self)

    def __call__(self, *args, **kwargs):
        raise TypeError(f"Cannot instantiate {self!r}")

    def __instancecheck__(self, value):
        if self.__origin__ is Union:
            return isinstance(value, self._arguments)
        if self._arguments:
            raise TypeError("Subscripted generics cannot be used with class and instance checks")
        if self.__origin__ is self:
            raise TypeError(f"{self!r} cannot be used with isinstance()")
        return isinstance(value, self.__origin__)

    def __subclasscheck__(self, kind):
        if self.__origin__ is Union:
            return issubclass(kind, self._arguments)
        if self._arguments or self.__origin__ is self:
            raise TypeError(f"{self!r} cannot be used with issubclass()")
        return issubclass(kind, self.__origin__)

    def __eq__(self, other):
        if not isinstance(other, Form) or self._name != other._name:
            return False
        if self.__origin__ is Union:
            return set(self._arguments) == set(other._arguments)
        return self._arguments == other._arguments

    def __hash__(self):
        return hash(self._name)

    def __repr__(self):
        name, shown = self._name, self._arguments
        if self.__origin__ is Union and len(shown) == 2 and type(None) in shown:
            name, shown = "typing.Optional", [item for item in shown if item is not type(None)]
        return f"{name}[{', '.join(map(describe, shown))}]" if shown else name


Union = Form("typing.Union")


def union(*members):
    distinct = []
    for member in members:
        nested = isinstance(member, Form) and member.__origin__ is Union
        for item in member.__args__ if nested else [type(None) if member is None else member]:
            if item not in distinct:
                distinct.append(item)
    return distinct[0] if len(distinct) == 1 else Form("typing.Union", Union, tuple(distinct))
