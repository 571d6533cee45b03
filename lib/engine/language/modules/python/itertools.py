"""Building blocks for lazy loops."""

_MISSING = object()


def count(start=0, step=1):
    """Counts from start, without end."""
    while True:
        yield start
        start += step


def cycle(iterable, /):
    """Repeats the items of an iterable, without end."""
    seen = []
    for item in iterable:
        yield item
        seen.append(item)
    while seen:
        yield from seen


def repeat(object, times=None):
    """Gives one value again and again."""
    for _ in count() if times is None else range(times):
        yield object


def accumulate(iterable, func=None, *, initial=None):
    """Running totals, or the running results of func."""
    items = iter(iterable)
    total = next(items, _MISSING) if initial is None else initial
    if total is _MISSING:
        return
    yield total
    for item in items:
        total = total + item if func is None else func(total, item)
        yield total


class chain:
    """The items of each iterable in turn."""

    def __new__(cls, *iterables):
        return cls.from_iterable(iterables)

    @staticmethod
    def from_iterable(iterables, /):
        """The items of each iterable that an iterable gives."""
        return (item for iterable in iterables for item in iterable)


def compress(data, selectors):
    """The items whose selector is true."""
    return (item for item, selected in zip(data, selectors) if selected)


def dropwhile(predicate, iterable, /):
    """Everything from the first item that fails the predicate."""
    items = iter(iterable)
    for item in items:
        if not predicate(item):
            yield item
            yield from items


def takewhile(predicate, iterable, /):
    """Everything before the first item that fails the predicate."""
    for item in iterable:
        if not predicate(item):
            return
        yield item


def filterfalse(predicate, iterable, /):
    """The items that fail the predicate."""
    test = bool if predicate is None else predicate
    return (item for item in iterable if not test(item))


class groupby:
    """Pairs of a key and an iterator, one for each run of items with equal keys."""

    def __init__(self, iterable, key=None):
        self._items = iter(iterable)
        self._key_of = key
        self._item = self._key = self._group_key = _MISSING
        self._group_number = 0

    def __iter__(self):
        return self

    def __next__(self):
        self._group_number += 1
        while self._item is _MISSING or self._in_group():
            if not self._advance():
                raise StopIteration
        self._group_key = self._key
        return self._key, self._group(self._group_number)

    def _advance(self):
        self._item = next(self._items, _MISSING)
        if self._item is _MISSING:
            return False
        self._key = self._item if self._key_of is None else self._key_of(self._item)
        return True

    def _in_group(self):
        return self._key is self._group_key or self._key == self._group_key

    def _group(self, number):
        while number == self._group_number:
            if self._item is _MISSING and not self._advance() or not self._in_group():
                return
            item, self._item = self._item, _MISSING
            yield item


def islice(iterable, /, *bounds):
    """islice(iterable, stop) or islice(iterable, start, stop, step): a lazy slice."""
    if not 1 <= len(bounds) <= 3:
        raise TypeError(f"islice expected 2 to 4 arguments, got {len(bounds) + 1}")
    start, stop, step = (None, bounds[0], None) if len(bounds) == 1 else (*bounds, None)[:3]
    for label, bound in ("Stop argument", stop), ("Indices", start):
        if bound is not None and not (isinstance(bound, int) and bound >= 0):
            raise ValueError(
                f"{label} for islice() must be None or an integer: 0 <= x <= sys.maxsize."
            )
    if step is not None and not (isinstance(step, int) and step > 0):
        raise ValueError("Step for islice() must be a positive integer or None.")
    start, step = start or 0, step or 1
    positions = count() if stop is None else range(max(start, stop))
    return (
        item
        for position, item in zip(positions, iterable)
        if position >= start and (position - start) % step == 0
    )


def pairwise(iterable, /):
    """Each item with the one after it."""
    items = iter(iterable)
    previous = next(items, None)
    for item in items:
        yield previous, item
        previous = item


def starmap(function, iterable, /):
    """Calls a function with each item unpacked as its arguments."""
    return (function(*arguments) for arguments in iterable)


def tee(iterable, n=2, /):
    """Makes n independent iterators from one."""
    if n < 0:
        raise ValueError("n must be >= 0")
    items = iter(iterable)

    def follow(link):
        while True:
            if not link:
                item = next(items, _MISSING)
                if item is _MISSING:
                    return
                link += item, []
            item, link = link
            yield item

    first = []
    return tuple(follow(first) for _ in range(n))


def zip_longest(*iterables, fillvalue=None):
    """Like zip, but goes on until the longest iterable ends."""
    sources = [iter(iterable) for iterable in iterables]
    while True:
        row = [next(source, _MISSING) for source in sources]
        if all(item is _MISSING for item in row):
            return
        yield tuple([fillvalue if item is _MISSING else item for item in row])


def product(*iterables, repeat=1):
    """Every way to take one item from each iterable."""
    if repeat < 0:
        raise ValueError("repeat argument cannot be negative")
    return _product([tuple(iterable) for iterable in iterables] * repeat)


def _product(pools):
    if not all(pools):
        return
    positions = [0] * len(pools)
    row = [pool[0] for pool in pools]
    while True:
        yield tuple(row)
        for wheel in range(len(pools) - 1, -1, -1):
            position = positions[wheel] = (positions[wheel] + 1) % len(pools[wheel])
            row[wheel] = pools[wheel][position]
            if position:
                break
        else:
            return


def _checked_length(r):
    if r < 0:
        raise ValueError("r must be non-negative")
    return r


def permutations(iterable, r=None):
    """Every ordering of r items."""
    pool = tuple(iterable)
    return _orderings((), pool, len(pool) if r is None else _checked_length(r))


def _orderings(chosen, pool, missing):
    if missing == 0:
        yield chosen
    elif missing == 1:
        for item in pool:
            yield (*chosen, item)
    elif missing <= len(pool):
        for at, item in enumerate(pool):
            yield from _orderings((*chosen, item), pool[:at] + pool[at + 1 :], missing - 1)


def combinations(iterable, r):
    """Every choice of r items, in their given order."""
    return _choices(tuple(iterable), _checked_length(r), 1)


def combinations_with_replacement(iterable, r):
    """Every choice of r items, where an item may be chosen again."""
    return _choices(tuple(iterable), _checked_length(r), 0)


def _choices(pool, size, gap):
    """Chooses by ascending positions, each at least `gap` past the one before."""
    positions = [slot * gap for slot in range(size)]
    if positions and positions[-1] >= len(pool):
        return
    while True:
        yield tuple([pool[position] for position in positions])
        slot = size - 1
        while slot >= 0 and positions[slot] == len(pool) - 1 - (size - 1 - slot) * gap:
            slot -= 1
        if slot < 0:
            return
        positions[slot] += 1
        for later in range(slot + 1, size):
            positions[later] = positions[later - 1] + gap
