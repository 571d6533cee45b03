"""Prices an order: imports, dataclasses, a pattern and dates."""

import re
import uuid
from collections import Counter
from dataclasses import asdict, dataclass
from datetime import date, timedelta
from typing import Optional

SKU = re.compile(r"[A-Z]{2}-\d{4}")


@dataclass
class Line:
    sku: str
    quantity: int
    cents: int
    note: Optional[str] = None


def quote(order):
    lines = [Line(**line) for line in order["lines"]]
    for line in lines:
        if not SKU.fullmatch(line.sku) or line.quantity < 1:
            raise ValueError(f"bad line {line.sku}")
    families = Counter()
    for line in lines:
        families[line.sku[:2]] += line.quantity
    arrives = date.fromisoformat(order["ship_on"]) + timedelta(days=3)
    return {
        "id": str(uuid.uuid4()),
        "total": f"{sum(line.quantity * line.cents for line in lines) / 100:.2f}",
        "arrives": arrives.isoformat(),
        "families": dict(families),
        "lines": [asdict(line) for line in lines],
    }


def handle(req):
    try:
        return {"json": quote(req["json"])}
    except ValueError as problem:
        return {"status": 400, "json": {"error": str(problem)}}
