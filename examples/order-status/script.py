def order_status(order_id: int):
    """Returns one order's customer, status and total. Reads only."""
    orders = platform.query(
        "SELECT id, customer, status, total, placed_at FROM orders WHERE id = :id",
        connection="local",
        params={"id": order_id},
    )["rows"]
    if not orders:
        fail(f"There is no order {order_id}.")
    return orders[0]


def main():
    """Lets a draft try the tool."""
    platform.result(order_status(run.params.get("order_id", 42)))
