import decimal
from dataclasses import dataclass
from decimal import Decimal

ROUNDING = decimal.ROUND_HALF_UP
CENT = Decimal("0.01")
NOT_FOUND = {"status": 404, "json": {"error": "no such order"}}


@dataclass
class NewOrder:
    customer: str
    unit_price: Decimal
    quantity: int = 1


def list_orders(req):
    """Lists orders, oldest first."""
    query = req["query"]
    found = platform.query(
        """SELECT id, customer, total, status FROM partner_orders
           WHERE status = coalesce(:status, status) ORDER BY id LIMIT :limit""",
        connection="local",
        params={"status": query.get("status"), "limit": int(query.get("limit", 50))},
    )
    return {"json": {"orders": found["rows"]}}


def get_order(req):
    """Gives one order."""
    found = platform.query(
        "SELECT id, customer, total, status FROM partner_orders WHERE id = :id",
        connection="local",
        params={"id": order_id(req)},
    )
    return {"json": found["rows"][0]} if found["rows"] else NOT_FOUND


def create_order(req):
    """Places an order. Its total is rounded to the cent."""
    order = NewOrder(**req["json"])
    total = (Decimal(str(order.unit_price)) * int(order.quantity)).quantize(CENT, ROUNDING)
    created = platform.execute(
        "INSERT INTO partner_orders (customer, total) VALUES (:customer, :total) RETURNING id",
        connection="local",
        params={"customer": order.customer, "total": total},
    )
    number = created["rows"][0]["id"]
    answer = {"id": number, "customer": order.customer, "total": total, "status": "open"}
    return {"status": 201, "json": answer}


def cancel_order(req):
    """Cancels an order. Cancelling it again changes nothing."""
    changed = platform.execute(
        """UPDATE partner_orders SET status = 'cancelled' WHERE id = :id
           RETURNING id, customer, total, status""",
        connection="local",
        params={"id": order_id(req)},
    )
    return {"json": changed["rows"][0]} if changed["rows"] else NOT_FOUND


def order_id(req):
    """The number in the path, or else 0, which no order has."""
    text = req["params"]["id"]
    return int(text) if text.isascii() and text.isdigit() and len(text) <= 18 else 0


def test_an_order_is_totalled():
    testing.stub("sql_execute", {"columns": ["id"], "rows": [{"id": 1}], "row_count": 1})
    sent = {"customer": "Acme", "unit_price": 19.99, "quantity": 3}
    assert create_order(testing.request("POST", json=sent))["json"]["total"] == Decimal("59.97")
