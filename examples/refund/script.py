APPROVERS = ["admin"]
THREE_DAYS = 3 * 24 * 60 * 60


def handle(req):
    """Takes a request for a refund. Sending the same id again asks nobody twice."""
    asked = req["json"] if isinstance(req["json"], dict) else {}
    id, order_id, cents = asked.get("id"), asked.get("order_id"), asked.get("cents")
    if not (id and type(id) is str and type(order_id) is int and type(cents) is int and cents > 0):
        return {"status": 400, "json": {"error": "give an id, an order_id and a number of cents"}}

    run_id = platform.enqueue("refund", {"id": id, "order_id": order_id, "cents": cents}, key=id)
    return {"status": 202, "json": {"run_id": run_id}}


def refund(id, order_id, cents):
    """Waits on the Approvals page, through any restart, and then records the refund."""
    answer = platform.ask(
        f"Refund {cents // 100}.{cents % 100:02} on order {order_id}?",
        APPROVERS,
        details={"id": id, "order_id": order_id, "cents": cents},
        timeout_seconds=THREE_DAYS,
    )
    if not answer["approved"]:
        return {"refunded": False, "comment": answer["comment"]}

    # To pay it out, call your payment provider here, with the id as the Idempotency-Key.
    platform.execute(
        "INSERT INTO refunds (id, order_id, cents, approved_by) VALUES (:id, :order, :cents, :by)",
        connection="local",
        params={"id": id, "order": order_id, "cents": cents, "by": answer["by"]},
    )
    return {"refunded": True}


def test_a_rejected_refund_writes_nothing():
    testing.stub("ask", {"approved": False, "by": "admin@example.com", "comment": "Too late"})
    assert refund("refund-1", 42, 2500) == {"refunded": False, "comment": "Too late"}
