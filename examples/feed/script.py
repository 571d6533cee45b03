import re

PAGE_SIZE = 20


def handle(req):
    """Lists orders, oldest first, a page at a time.

    Send the answer's `next` as `?after=` to get those that follow.
    """
    after = req["query"].get("after", "0")
    if not re.fullmatch("[0-9]{1,18}", after):
        return {"status": 400, "json": {"error": f"after must be a number, not {after!r}"}}

    orders = platform.query(
        "SELECT id, status, total, placed_at FROM orders WHERE id > :after ORDER BY id LIMIT :size",
        connection="local",
        params={"after": int(after), "size": PAGE_SIZE},
    )["rows"]
    return {"json": {"orders": orders, "next": orders[-1]["id"] if orders else int(after)}}
