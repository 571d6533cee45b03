def handle(req):
    """Acknowledges a Stripe event at once, and leaves the work to a run."""

    # Portico has checked the signature by now.
    event = req["json"]
    if not isinstance(event, dict) or not isinstance(event.get("id"), str) or not event["id"]:
        return {"status": 400, "json": {"error": "an event has an id"}}
    if event.get("type") != "charge.succeeded":
        return {"json": {"ignored": True}}

    # With the event's id as the key, a second delivery gets the run of the first.
    run_id = platform.enqueue("record_payment", {"event": event}, key=event["id"], retries=5)
    return {"status": 202, "json": {"run_id": run_id}}


def record_payment(event):
    """Does the slow part. A retry starts from the top, so each write here is safe to repeat."""
    charge = event["data"]["object"]
    platform.execute(
        """INSERT INTO payments (event_id, charge_id, amount) VALUES (:event, :charge, :amount)
           ON CONFLICT (event_id) DO NOTHING""",
        connection="local",
        params={"event": event["id"], "charge": charge["id"], "amount": charge["amount"]},
    )


def test_an_event_is_queued_under_its_id():
    response = handle(testing.request(json={"id": "evt_1", "type": "charge.succeeded"}))
    assert response["status"] == 202
    assert testing.outputs().calls[0]["args"]["key"] == "evt_1"
