"""The contexts of the decimal module. Decimal itself is native, and reads their `_settings`."""

MIN_ETINY = MIN_EMIN - (MAX_PREC - 1)

_DEFAULTS = {
    "prec": 28,
    "rounding": ROUND_HALF_EVEN,
    "Emin": -999_999,
    "Emax": 999_999,
    "capitals": 1,
    "clamp": 0,
}
_OUT_OF_RANGE = {
    "prec": "valid range for prec is [1, MAX_PREC]",
    "Emin": "valid range for Emin is [MIN_EMIN, 0]",
    "Emax": "valid range for Emax is [0, MAX_EMAX]",
    "capitals": "valid values for capitals are 0 or 1",
    "clamp": "valid values for clamp are 0 or 1",
}
_BITS = {signal: 1 << at for at, signal in enumerate(_SIGNALS)}
_SHOWN_ORDER = (
    Clamped,
    InvalidOperation,
    DivisionByZero,
    Inexact,
    FloatOperation,
    Overflow,
    Rounded,
    Subnormal,
    Underflow,
)


def _bit(signal):
    if signal not in _BITS:
        raise KeyError(f"valid values for signals are: {[each.__name__ for each in _SIGNALS]}")
    return _BITS[signal]


class _Signals:
    """A context's flags or traps, as a mapping from each signal to a bool."""

    def __init__(self, settings, field):
        self._settings = settings
        self._field = field

    def __getitem__(self, signal):
        return bool(_read_bits(self._settings, self._field) & _bit(signal))

    def __setitem__(self, signal, value):
        others = _read_bits(self._settings, self._field) & ~_bit(signal)
        _write(self._settings, self._field, others | _bit(signal) if value else others)

    def __iter__(self):
        return iter(_SIGNALS)

    def __len__(self):
        return len(_SIGNALS)

    def __eq__(self, other):
        return self.copy() == (other.copy() if isinstance(other, _Signals) else other)

    def __repr__(self):
        return "{" + ", ".join(f"{signal!r}:{value}" for signal, value in self.items()) + "}"

    def copy(self):
        return {signal: self[signal] for signal in _SIGNALS}

    def keys(self):
        return self.copy().keys()

    def values(self):
        return self.copy().values()

    def items(self):
        return self.copy().items()


def _as_decimal(value):
    if not isinstance(value, (Decimal, int, float)):
        raise TypeError(f"conversion from {type(value).__name__} to Decimal is not supported")
    return Decimal(repr(value) if isinstance(value, float) else value)


class Context:
    """The precision and rounding of arithmetic, and which of its signals are raised."""

    def __init__(
        self,
        prec=None,
        rounding=None,
        Emin=None,
        Emax=None,
        capitals=None,
        clamp=None,
        flags=None,
        traps=None,
    ):
        object.__setattr__(self, "_settings", _new_settings())
        for name, value in zip(_DEFAULTS, (prec, rounding, Emin, Emax, capitals, clamp)):
            setattr(self, name, getattr(DefaultContext, name) if value is None else value)
        self.flags = () if flags is None else flags
        self.traps = DefaultContext.traps if traps is None else traps

    def __setattr__(self, name, value):
        if name in ("flags", "traps"):
            is_mapping = isinstance(value, (dict, _Signals))
            chosen = {signal for signal in value if not is_mapping or value[signal]}
            _write(self._settings, name, sum(map(_bit, chosen)))
            return
        if name in _DEFAULTS:
            if not _write(self._settings, name, value):
                raise ValueError(_OUT_OF_RANGE[name])
        elif type(self) is Context:
            raise AttributeError(f"'decimal.Context' object has no attribute {name!r}")
        object.__setattr__(self, name, value)

    flags = property(lambda self: _Signals(self._settings, "flags"))
    traps = property(lambda self: _Signals(self._settings, "traps"))

    def __repr__(self):
        shown = [f"{name}={getattr(self, name)}" for name in _DEFAULTS]
        for name in ("flags", "traps"):
            chosen = [signal.__name__ for signal in _SHOWN_ORDER if getattr(self, name)[signal]]
            shown.append(f"{name}=[{', '.join(chosen)}]")
        return f"Context({', '.join(shown)})"

    def copy(self):
        """Another context with the same settings and flags."""
        twin = Context._on(_new_settings())
        for name in _DEFAULTS:
            setattr(twin, name, getattr(self, name))
        for name in ("flags", "traps"):
            _write(twin._settings, name, _read_bits(self._settings, name))
        return twin

    __copy__ = copy

    def __deepcopy__(self, memo):
        return self.copy()

    def clear_flags(self):
        """Forgets the signals so far."""
        self.flags = ()

    def clear_traps(self):
        """Raises no signal from now on."""
        self.traps = ()

    def Etiny(self):
        """The lowest exponent of a result."""
        return self.Emin - self.prec + 1

    def Etop(self):
        """The highest exponent of a result that has all its digits."""
        return self.Emax - self.prec + 1

    def create_decimal(self, num="0", /):
        """A Decimal that is rounded to this context."""
        if isinstance(num, str) and (num != num.strip() or "_" in num):
            num = "not a number"
        return _fit(Decimal(num, self), self._settings)

    def create_decimal_from_float(self, f, /):
        """A float as a Decimal that is rounded to this context."""
        return _fit(Decimal.from_float(f), self._settings)

    def power(self, a, b):
        """a to the power of b, in this context."""
        return self._run(Decimal.__pow__, (a, b))

    @classmethod
    def _on(cls, settings):
        context = object.__new__(cls)
        for name, value in {"_settings": settings, **_DEFAULTS}.items():
            object.__setattr__(context, name, value)
        return context

    def _run(self, method, operands):
        operands = [_as_decimal(operand) for operand in operands]
        _activate(self._settings)
        try:
            return method(*operands)
        finally:
            _activate(_current._settings)


def _in_context(name, method):
    def operation(self, *operands):
        """The operation of this name, in this context."""
        return self._run(method, operands)

    operation.__name__ = name
    setattr(Context, name, operation)


for _name, _method in {
    "add": "__add__",
    "subtract": "__sub__",
    "multiply": "__mul__",
    "divide": "__truediv__",
    "divide_int": "__floordiv__",
    "remainder": "__mod__",
    "divmod": "__divmod__",
    "plus": "__pos__",
    "minus": "__neg__",
    "abs": "__abs__",
    "to_sci_string": "__str__",
}.items():
    _in_context(_name, getattr(Decimal, _method))

for _name in (
    "compare copy_abs copy_negate copy_sign exp fma is_finite is_infinite is_nan is_normal is_qnan "
    "is_signed is_snan is_subnormal is_zero ln log10 max min normalize quantize remainder_near "
    "same_quantum scaleb sqrt to_eng_string to_integral to_integral_exact to_integral_value"
).split():
    _in_context(_name, getattr(Decimal, _name))


DefaultContext = Context._on(_new_settings())
ExtendedContext = Context(prec=9, traps=[])
BasicContext = Context(
    prec=9,
    rounding=ROUND_HALF_UP,
    traps=[Clamped, InvalidOperation, DivisionByZero, Overflow, Underflow],
)

_current = Context._on(_FIRST_SETTINGS)


def getcontext():
    """The context that arithmetic uses. Each request starts with the default one."""
    return _current


def _make_current(context):
    global _current
    _activate(context._settings)
    _current = context


def setcontext(context, /):
    """Makes arithmetic use this context."""
    if not isinstance(context, Context):
        raise TypeError("argument must be a context")
    if any(context is template for template in (DefaultContext, BasicContext, ExtendedContext)):
        context = context.copy()
        context.clear_flags()
    _make_current(context)


class _LocalContext:
    def __init__(self, context):
        self._inner = context
        self._outer = _current

    def __enter__(self):
        _make_current(self._inner)
        return self._inner

    def __exit__(self, *failure):
        _make_current(self._outer)


def localcontext(ctx=None, **kwargs):
    """For a with block that uses a copy of a context, by default the current one."""
    if ctx is not None and not isinstance(ctx, Context):
        raise TypeError("optional argument must be a context")
    context = (_current if ctx is None else ctx).copy()
    for name, value in kwargs.items():
        if name not in (*_DEFAULTS, "flags", "traps"):
            raise TypeError(f"{name!r} is an invalid keyword argument for this function")
        if value is not None:
            setattr(context, name, value)
    return _LocalContext(context)
