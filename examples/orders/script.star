def handle(req):
    """Looks one order up by its number."""
    number = req["params"]["id"]
    if not re.fullmatch("[0-9]{1,18}", number):
        return {"status": 400, "json": {"error": "an order's number has only digits"}}

    found = platform.query(
        "SELECT id, customer, status, total, placed_at FROM orders WHERE id = :id",
        connection = "local",
        params = {"id": int(number)},
    )
    if not found["rows"]:
        return {"status": 404, "json": {"error": "no such order"}}
    return {"json": found["rows"][0]}

def test_unknown_order():
    """A save runs every test_ function, with no live platform."""
    testing.stub("sql_query", {"columns": [], "rows": [], "row_count": 0})
    response = handle(testing.request(params = {"id": "999"}))
    assert.eq(response["status"], 404)
