def handle(req):
    """Stores a Stripe event, once however often it is delivered."""

    # Portico has checked the signature by now.
    event = req["json"]
    if type(event) != "dict" or not event.get("id") or not event.get("type"):
        return {"status": 400, "json": {"error": "an event has an id and a type"}}

    # The primary key decides between deliveries that arrive at the same moment.
    stored = platform.execute(
        """INSERT INTO stripe_events (id, type, payload) VALUES (:id, :type, :payload)
           ON CONFLICT (id) DO NOTHING RETURNING id""",
        connection = "local",
        params = {"id": event["id"], "type": event["type"], "payload": event},
    )
    return {"json": {"received": True, "duplicate": not stored["rows"]}}

def test_redelivery():
    testing.stub("sql_execute", {"columns": ["id"], "rows": [], "row_count": 0})
    response = handle(testing.request(json = {"id": "evt_1", "type": "charge.succeeded"}))
    assert.true(response["json"]["duplicate"])
