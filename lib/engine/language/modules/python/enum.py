"""Classes with a fixed set of named values."""

_plain_property, _type = property, type
_UNSET = object()


class auto:
    """Stands for the next value: a number, a bit in a Flag, or the name in a StrEnum."""

    def __init__(self, value=_UNSET):
        self.value = value


class member:
    """Makes a member of a value that would not be one, such as a function."""

    def __init__(self, value):
        self.value = value


class nonmember:
    """Keeps a value as an ordinary attribute of the class."""

    def __init__(self, value):
        self.value = value


class property:
    """A property of the members. A member may have the same name."""

    def __init__(self, fget):
        self.fget = fget

    def __set_name__(self, owner, name):
        self.name = name
        owner._properties_ = (*getattr(owner, "_properties_", ()), name)

    def __get__(self, instance, owner):
        if instance is not None:
            return self.fget(instance)
        if self.name in owner._member_map_:
            return owner._member_map_[self.name]
        raise AttributeError(f"{owner!r} has no attribute {self.name!r}")

    def __set__(self, instance, value):
        raise AttributeError(f"<enum 'Enum'> cannot set attribute {self.name!r}")


_SETTINGS = (
    "_order_",
    "_generate_next_value_",
    "_numeric_repr_",
    "_missing_",
    "_ignore_",
)


def _is_descriptor(value):
    kind = type(value)
    if kind.__name__ == "function" or kind in (_plain_property, classmethod, staticmethod):
        return True
    return hasattr(kind, "__get__") or hasattr(kind, "__set__")


class _Namespace(dict):
    """Sees each name as the class body binds it, so that `RW = R | W` can use what auto() gave."""

    def __init__(self, class_name, next_value):
        self.private_prefix = f"_{class_name}__"
        self.next_value = next_value
        self.members = {}
        self.ignored = []

    def __setitem__(self, key, value):
        if key[:1] == "_" == key[-1:] and len(key) > 2:
            self._configure(key, value)
        elif key in self.members:
            raise TypeError(f"{key!r} already defined as {self[key]!r}")
        elif type(value) is nonmember:
            value = value.value
        elif type(value) in (int, str) or not _is_descriptor(value):
            if key not in self.ignored and not key.startswith(self.private_prefix):
                if key in self:
                    raise TypeError(f"{key!r} already defined as {self[key]!r}")
                value = self.members[key] = self._settle(key, value)
        dict.__setitem__(self, key, value)

    def _configure(self, key, value):
        if key == "_generate_next_value_":
            self.next_value = value
        elif key == "_ignore_":
            self.ignored = _split(value)
        elif key[1] != "_" != key[-2] and key not in _SETTINGS:
            raise ValueError(f"_sunder_ names, such as {key!r}, are reserved for future Enum use")

    def _settle(self, key, value):
        if type(value) is member:
            value = value.value
        if type(value) is tuple:
            return tuple([self._settle(key, item) for item in value])
        if not isinstance(value, auto):
            return value
        if value.value is _UNSET:
            earlier = [
                item[0] if type(item) is tuple and item else item for item in self.members.values()
            ]
            value.value = self.next_value(key, 1, len(earlier), earlier)
        return value.value


def _split(names):
    return names.replace(",", " ").split() if isinstance(names, str) else list(names)


def _data_type(bases):
    """The class that the members are instances of besides the enum, such as str."""
    for base in bases:
        if isinstance(base, EnumType):
            if base._member_type_ is not object:
                return base._member_type_
            continue
        for ancestor in base.__mro__[:-1]:
            if ancestor.__module__ in ("builtins", "datetime"):
                return base
            if "__new__" in vars(ancestor) or "__dataclass_fields__" in vars(ancestor):
                return base
    return object


def _choose_text_methods(cls, parent, own):
    """A data type comes first in the order, yet a member shows as its enum has it."""
    data_type = cls._member_type_
    if ReprEnum in cls.__bases__:
        if data_type is object:
            raise TypeError("ReprEnum subclasses must be mixed with a data type (i.e. int, str, float, etc.)")
        is_plain = data_type.__str__ is object.__str__
        own.setdefault("__str__", data_type.__repr__ if is_plain else data_type.__str__)
        own.setdefault("__format__", data_type.__format__)
        cls.__str__, cls.__format__ = own["__str__"], own["__format__"]
    for name in ("__repr__", "__str__", "__format__"):
        if name not in own and getattr(cls, name) in (getattr(data_type, name), getattr(object, name)):
            setattr(cls, name, getattr(parent, name))


def _make_member(cls, name, value):
    data_type, create = cls._member_type_, cls._new_member_
    args = value if isinstance(value, tuple) and data_type is not tuple else (value,)
    made = object.__new__(cls) if create is None else create(cls, *args)
    if not hasattr(made, "_value_"):
        object.__setattr__(made, "_value_", value if data_type is object else data_type(*args))
    object.__setattr__(made, "_name_", name)
    made.__init__(*args)
    return made


def _find(cls, value):
    try:
        return cls._value2member_map_.get(value)
    except TypeError:
        return next((one for one in cls._member_map_.values() if one._value_ == value), None)


def _add_member(cls, name, value):
    made = _make_member(cls, name, value)
    earlier = _find(cls, made._value_)
    if earlier is not None:
        made = earlier
    else:
        if cls._is_listed(made._value_):
            cls._member_names_.append(name)
        try:
            cls._value2member_map_[made._value_] = made
        except TypeError:
            pass
    if name not in cls._properties_:
        type.__setattr__(cls, name, made)
    cls._member_map_[name] = made


class EnumType(type):
    """The metaclass of enums."""

    @classmethod
    def __prepare__(metacls, name, bases, **options):
        for base in bases:
            if isinstance(base, EnumType) and base._member_names_:
                raise TypeError(f"<enum {name!r}> cannot extend {base!r}")
        return _Namespace(name, getattr(bases[-1], "_generate_next_value_", None) if bases else None)

    def __new__(metacls, name, bases, namespace, *, boundary=None, **options):
        if bases and not isinstance(bases[-1], EnumType):
            raise TypeError(
                "new enumerations should be created as `EnumName([mixin_type, ...] [data_type,] enum_type)`"
            )
        members, hidden = namespace.members, [*namespace.ignored, "_ignore_", "_order_"]
        own = {key: value for key, value in namespace.items() if key not in members and key not in hidden}
        data_type = _data_type(bases)
        create = own.pop("__new__", None) or (bases and bases[-1]._own_new_) or None
        own["_own_new_"] = create and staticmethod(create)
        create = create or (None if data_type.__new__ is object.__new__ else data_type.__new__)
        own |= {
            "_new_member_": create and staticmethod(create),
            "_member_type_": data_type,
            "_member_names_": [],
            "_member_map_": {},
            "_value2member_map_": {},
        }
        if boundary is not None:
            own["_boundary_"] = boundary
        cls = super().__new__(metacls, name, bases, own, **options)
        if bases and data_type is not object:
            _choose_text_methods(cls, bases[-1], own)
        for key, value in members.items():
            _add_member(cls, key, value)
        if "_order_" in namespace:
            order = [key for key in _split(namespace["_order_"]) if key in cls._member_names_]
            if order != cls._member_names_:
                raise TypeError(f"member order does not match _order_:\n  {cls._member_names_!r}\n  {order!r}")
        return cls

    def __call__(cls, value, names=None, *, module=None, qualname=None, type=None, start=1, boundary=None):
        if names is not None:
            return cls._derive(value, names, module or "__main__", type, start, boundary)
        found = value if _type(value) is not str and isinstance(value, cls) else _find(cls, value)
        if _type(found) is cls:
            return found
        if found is None:
            found = cls._missing_(value)
        if found is None:
            raise ValueError(f"{value!r} is not a valid {cls.__qualname__}")
        if isinstance(found, cls) or getattr(cls, "_boundary_", None) == "eject":
            return found
        raise TypeError(f"error in {cls.__name__}._missing_: returned {found!r} instead of None or a valid member")

    def _derive(cls, name, names, module, data_type, start, boundary):
        bases = (cls,) if data_type is None else (data_type, cls)
        namespace = type(cls).__prepare__(name, bases)
        namespace["__module__"] = module
        values = []
        for entry in names.items() if isinstance(names, dict) else _split(names):
            if isinstance(entry, str):
                entry = entry, cls._generate_next_value_(entry, start, len(values), values[:])
            key, value = entry
            namespace[key] = value
            values.append(value)
        return type(cls)(name, bases, namespace, boundary=boundary)

    @_plain_property
    def __members__(cls):
        return dict(cls._member_map_)

    def __getitem__(cls, name):
        return cls._member_map_[name]

    def __iter__(cls):
        return iter([cls._member_map_[name] for name in cls._member_names_])

    def __reversed__(cls):
        return reversed(list(cls))

    def __len__(cls):
        return len(cls._member_names_)

    def __bool__(cls):
        return True

    def __contains__(cls, value):
        if not isinstance(value, Enum):
            kinds = f"'{type(value).__qualname__}' and '{type(cls).__qualname__}'"
            raise TypeError(f"unsupported operand type(s) for 'in': {kinds}")
        return isinstance(value, cls) and value._name_ in cls._member_map_

    def __setattr__(cls, name, value):
        if name in cls._member_map_:
            raise AttributeError(f"cannot reassign member {name!r}")
        super().__setattr__(name, value)

    def __delattr__(cls, name):
        if name in cls._member_map_:
            raise AttributeError(f"{cls.__name__!r} cannot delete member {name!r}.")
        super().__delattr__(name)

    def __repr__(cls):
        return f"<{'flag' if issubclass(cls, Flag) else 'enum'} {cls.__name__!r}>"


EnumMeta = EnumType


class Enum(metaclass=EnumType):
    """A base class whose attributes become its members, as in Status.PAID. Each has a name and a value."""

    def __init__(self, *args):
        pass

    @property
    def name(self):
        return self._name_

    @property
    def value(self):
        return self._value_

    @staticmethod
    def _generate_next_value_(name, start, count, last_values):
        numbers = [value for value in last_values if isinstance(value, (int, float))]
        return max(numbers) + 1 if numbers else start

    @classmethod
    def _missing_(cls, value):
        return None

    @staticmethod
    def _is_listed(value):
        return True

    def __repr__(self):
        return f"<{type(self).__name__}.{self._name_}: {self._value_!r}>"

    def __str__(self):
        return f"{type(self).__name__}.{self._name_}"

    def __format__(self, spec):
        return format(str(self), spec)

    def __copy__(self):
        return self

    def __deepcopy__(self, memo):
        return self


class ReprEnum(Enum):
    """An enum whose members print as their values do."""


class IntEnum(int, ReprEnum):
    """An enum whose members are also ints."""


class StrEnum(str, ReprEnum):
    """An enum whose members are also strings."""

    def __new__(cls, *values):
        if len(values) == 1 and not isinstance(values[0], str):
            raise TypeError(f"{values[0]!r} is not a string")
        return str.__new__(cls, *values)

    @staticmethod
    def _generate_next_value_(name, start, count, last_values):
        return name.lower()


class FlagBoundary(StrEnum):
    """What a Flag does with a bit that has no member: fail, drop it, give an int, or keep it."""

    STRICT = auto()
    CONFORM = auto()
    EJECT = auto()
    KEEP = auto()


STRICT = FlagBoundary.STRICT
CONFORM = FlagBoundary.CONFORM
EJECT = FlagBoundary.EJECT
KEEP = FlagBoundary.KEEP


def _union(members):
    bits = 0
    for one in members:
        bits |= one._value_
    return bits


def _binary(value, width):
    return f"0b{int(value < 0)} {value & ((1 << width) - 1):0{width}b}"


class Flag(Enum, boundary=STRICT):
    """An enum whose members are bits, to be combined with |, &, ^ and ~."""

    @staticmethod
    def _generate_next_value_(name, start, count, last_values):
        return 1 << max(last_values).bit_length() if count else start

    @staticmethod
    def _is_listed(value):
        return isinstance(value, int) and value > 0 and value.bit_count() == 1

    @classmethod
    def _missing_(cls, value):
        if not isinstance(value, int):
            return None
        known = _union(cls._member_map_.values())
        span = 1 << known.bit_length()
        if not -span <= value < span or value & (span - 1) & ~known:
            if cls._boundary_ is STRICT:
                width = max(value.bit_length(), known.bit_length())
                raise ValueError(
                    f"{cls!r} invalid value {value!r}\n"
                    f"    given {_binary(value, width)}\n  allowed {_binary(known, width)}"
                )
            if cls._boundary_ is EJECT:
                return value
            if cls._boundary_ is CONFORM:
                value &= known
            elif value < 0:
                value += max(span, 1 << value.bit_length())
        if value < 0:
            value += span
        found = cls._value2member_map_.get(value)
        return cls._combine(int(value), known) if found is None else found

    @classmethod
    def _combine(cls, value, known):
        parts = [one for one in cls if one._value_ & value]
        if value & known & ~_union(cls):
            aliases = cls._member_map_.values()
            parts += [one for one in aliases if one not in parts and 0 < one._value_ == one._value_ & value]
        names = [one._name_ for one in parts]
        if parts and value != _union(parts):
            names.append(repr(value ^ _union(parts)))
        data_type = cls._member_type_
        made = object.__new__(cls) if data_type is object else data_type.__new__(cls, value)
        made._value_, made._name_ = value, "|".join(names) or None
        cls._value2member_map_[value] = made
        return made

    def _bits_of(self, other):
        if isinstance(other, type(self)):
            return other._value_
        if self._member_type_ is not object and isinstance(other, self._member_type_):
            return int(other)

    def __or__(self, other):
        bits = self._bits_of(other)
        return NotImplemented if bits is None else type(self)(self._value_ | bits)

    def __and__(self, other):
        bits = self._bits_of(other)
        return NotImplemented if bits is None else type(self)(self._value_ & bits)

    def __xor__(self, other):
        bits = self._bits_of(other)
        return NotImplemented if bits is None else type(self)(self._value_ ^ bits)

    __ror__, __rand__, __rxor__ = __or__, __and__, __xor__

    def __invert__(self):
        if self._boundary_ in (EJECT, KEEP):
            return type(self)(~self._value_)
        return type(self)(_union(type(self)) & ~self._value_)

    def __init_subclass__(cls, **options):
        super().__init_subclass__(**options)
        # In `class A(int, Flag)`, the operators of int would come first.
        for name in ("or", "and", "xor", "ror", "rand", "rxor", "invert"):
            name = f"__{name}__"
            if getattr(cls, name) is getattr(int, name):
                setattr(cls, name, getattr(Flag, name))

    def __contains__(self, other):
        if not isinstance(other, type(self)):
            kinds = f"{type(other).__qualname__!r} and {type(self).__qualname__!r}"
            raise TypeError(f"unsupported operand type(s) for 'in': {kinds}")
        return other._value_ & self._value_ == other._value_

    def __iter__(self):
        return iter([one for one in type(self) if one._value_ & self._value_])

    def __len__(self):
        return self._value_.bit_count()

    def __bool__(self):
        return self._value_ != 0

    def __repr__(self):
        if self._name_ is None:
            return f"<{type(self).__name__}: {self._value_!r}>"
        return super().__repr__()

    def __str__(self):
        if self._name_ is None:
            return f"{type(self).__name__}({self._value_!r})"
        return super().__str__()


class IntFlag(int, ReprEnum, Flag, boundary=KEEP):
    """A Flag whose members are also ints."""


class EnumCheck(StrEnum):
    """What verify can check."""

    CONTINUOUS = "no skipped integer values"
    NAMED_FLAGS = "multi-flag aliases may not contain unnamed flags"
    UNIQUE = "one name per value"


CONTINUOUS = EnumCheck.CONTINUOUS
NAMED_FLAGS = EnumCheck.NAMED_FLAGS
UNIQUE = EnumCheck.UNIQUE


def _aliases(enumeration):
    members = enumeration._member_map_.items()
    return ", ".join([f"{name} -> {one._name_}" for name, one in members if name != one._name_])


def unique(enumeration):
    """A class decorator that fails when two names have one value."""
    if _aliases(enumeration):
        raise ValueError(f"duplicate values found in {enumeration!r}: {_aliases(enumeration)}")
    return enumeration


def _gaps(enumeration):
    values = {one._value_ for one in enumeration}
    if not values:
        return []
    if issubclass(enumeration, Flag):
        expected = [1 << bit for bit in range(min(values).bit_length(), max(values).bit_length())]
    else:
        expected = range(min(values), max(values))
    return [str(value) for value in expected if value not in values]


def verify(*checks):
    """A class decorator that makes these checks: UNIQUE, CONTINUOUS or NAMED_FLAGS."""

    def decorate(enumeration):
        if UNIQUE in checks and _aliases(enumeration):
            raise ValueError(f"aliases found in {enumeration!r}: {_aliases(enumeration)}")
        if CONTINUOUS in checks and _gaps(enumeration):
            missing = ", ".join(_gaps(enumeration))
            raise ValueError(f"invalid {repr(enumeration)[1:-1]}: missing values {missing}"[:256])
        if NAMED_FLAGS in checks:
            unnamed = _union(enumeration._member_map_.values()) & ~_union(enumeration)
            if unnamed:
                raise ValueError(f"invalid Flag {enumeration.__name__!r}: no member has the bits {unnamed:#x}")
        return enumeration

    return decorate
