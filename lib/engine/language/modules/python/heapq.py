"""A priority queue in a list, whose smallest item is always the first."""


def _rise(heap, at, top):
    item = heap[at]
    while at > top and item < heap[(at - 1) // 2]:
        heap[at] = heap[(at - 1) // 2]
        at = (at - 1) // 2
    heap[at] = item


def _sink(heap, top):
    # Going all the way down and then back up leaves ties where CPython leaves them.
    item, at, size = heap[top], top, len(heap)
    while (child := 2 * at + 1) < size:
        if child + 1 < size and not heap[child] < heap[child + 1]:
            child += 1
        heap[at] = heap[child]
        at = child
    heap[at] = item
    _rise(heap, at, top)


def heappush(heap, item, /):
    """Adds an item."""
    heap.append(item)
    _rise(heap, len(heap) - 1, 0)


def heapreplace(heap, item, /):
    """Removes and gives the smallest item, and then adds another."""
    if not heap:
        raise IndexError("index out of range")
    smallest, heap[0] = heap[0], item
    _sink(heap, 0)
    return smallest


def heappop(heap, /):
    """Removes and gives the smallest item."""
    return heapreplace(heap, heap.pop()) if len(heap) > 1 else _only(heap)


def _only(heap):
    if not heap:
        raise IndexError("index out of range")
    return heap.pop()


def heappushpop(heap, item, /):
    """Adds an item, and then removes and gives the smallest."""
    return heapreplace(heap, item) if heap and heap[0] < item else item


def heapify(heap, /):
    """Makes a list a heap, in place."""
    for top in range(len(heap) // 2 - 1, -1, -1):
        _sink(heap, top)


def _best(n, iterable, key, reverse):
    # Sorting in batches holds few items at a time, and is quicker than a heap written in Python.
    n, kept = max(n, 0), []
    for item in iterable:
        kept.append(item)
        if len(kept) > 2 * n + 1000:
            kept = sorted(kept, key=key, reverse=reverse)[:n]
    return sorted(kept, key=key, reverse=reverse)[:n]


def nsmallest(n, iterable, key=None):
    """The n smallest items, in order."""
    return _best(n, iterable, key, False)


def nlargest(n, iterable, key=None):
    """The n largest items, the largest first."""
    return _best(n, iterable, key, True)


class _Head:
    """The next item of one of the iterables being merged."""

    def __init__(self, rank, rest, reverse):
        self.rank = rank
        self.rest = rest
        self.reverse = reverse

    def advance(self, key):
        for self.item in self.rest:
            self.key = self.item if key is None else key(self.item)
            return True
        return False

    def __lt__(self, other):
        if self.key == other.key:
            return self.rank < other.rank
        return other.key < self.key if self.reverse else self.key < other.key


def merge(*iterables, key=None, reverse=False):
    """The items of several sorted iterables, in order."""
    heads = [_Head(rank, iter(items), reverse) for rank, items in enumerate(iterables)]
    heads = [head for head in heads if head.advance(key)]
    heapify(heads)
    while heads:
        yield heads[0].item
        if heads[0].advance(key):
            _sink(heads, 0)
        else:
            heappop(heads)
