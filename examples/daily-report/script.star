def main():
    """Exports the last day's orders, summed by status, as CSV."""

    # A run that starts late still reports on the day before its fire time.
    until = run.fire_time or platform.now()
    report = platform.query(
        """SELECT status, count(*) AS orders, sum(total) AS total
           FROM orders
           WHERE placed_at > :until::timestamptz - interval '1 day'
             AND placed_at <= :until::timestamptz
           GROUP BY status ORDER BY status""",
        connection = "local",
        params = {"until": until},
    )

    orders = 0
    for row in report["rows"]:
        orders += row["orders"]
    platform.export("daily-orders", report["rows"], "csv")
    platform.result({"until": until, "orders": orders})
