"""Totals an invoice: exact money, enums and a local time."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import ROUND_HALF_UP, Decimal, InvalidOperation
from enum import Enum
from zoneinfo import ZoneInfo

BERLIN = ZoneInfo("Europe/Berlin")
CENT = Decimal("0.01")


class Tax(str, Enum):
    STANDARD = "standard"
    REDUCED = "reduced"
    EXEMPT = "exempt"


RATES = {Tax.STANDARD: Decimal("0.19"), Tax.REDUCED: Decimal("0.07"), Tax.EXEMPT: Decimal(0)}


@dataclass(frozen=True)
class Item:
    name: str
    quantity: int
    price: Decimal
    tax: Tax

    @property
    def net(self):
        return self.price * self.quantity


def to_cents(amount):
    return amount.quantize(CENT, rounding=ROUND_HALF_UP)


def invoice(order):
    items = [
        Item(item["name"], item["quantity"], Decimal(item["price"]), Tax(item["tax"]))
        for item in order["items"]
    ]
    net_by_tax = {}
    for item in items:
        net_by_tax[item.tax] = net_by_tax.get(item.tax, Decimal(0)) + item.net
    taxes = {tax.value: to_cents(net * RATES[tax]) for tax, net in net_by_tax.items()}
    net = sum(net_by_tax.values())
    issued = datetime.fromisoformat(order["placed_at"]).astimezone(BERLIN)
    return {
        "issued": issued.isoformat(),
        "due": (issued + timedelta(days=30)).strftime("%d.%m.%Y"),
        "lines": [{"name": item.name, "net": str(to_cents(item.net))} for item in items],
        "taxes": {name: str(amount) for name, amount in taxes.items()},
        "total": str(to_cents(net + sum(taxes.values()))),
    }


def handle(req):
    try:
        return {"json": invoice(req["json"])}
    except (ValueError, InvalidOperation) as problem:
        return {"status": 400, "json": {"error": str(problem)}}
