"""A customer's latest orders: one indexed query, and a summary of its ten rows."""

from collections import defaultdict
from dataclasses import asdict, dataclass
from datetime import date, timedelta

LATEST = """
    SELECT id, status, cents, placed_on::text AS placed_on FROM orders
    WHERE customer = :customer ORDER BY id DESC LIMIT 10
"""


@dataclass
class Order:
    id: int
    status: str
    cents: int
    placed_on: str


def summarize(rows):
    orders = [Order(**row) for row in rows]
    spent = defaultdict(int)
    for order in orders:
        spent[order.status] += order.cents
    newest = max(date.fromisoformat(order.placed_on) for order in orders)
    return {
        "orders": [asdict(order) for order in orders],
        "spent": {status: f"{cents / 100:.2f}" for status, cents in spent.items()},
        "returns_until": (newest + timedelta(days=14)).isoformat(),
    }


def handle(req):
    rows = platform.query(LATEST, params={"customer": int(req["params"]["id"])})["rows"]
    if not rows:
        return {"status": 404, "json": {"error": "no such customer"}}
    return {"json": summarize(rows)}
