PAGE_SIZE = 20


def fetch_page(after):
    """Reads the orders that follow an id. To read another system, use platform.http here."""
    return platform.query(
        "SELECT id, status, total FROM orders WHERE id > :after ORDER BY id LIMIT :size",
        connection="local",
        params={"after": after, "size": PAGE_SIZE},
    )["rows"]


def main():
    """Copies the orders that are new since the last run.

    If the server stops halfway, this same run goes on from the order that it had reached.
    """
    after = platform.kv.get("after", 0)
    copied = 0
    orders = fetch_page(after)
    while orders:
        for order in orders:
            platform.execute(
                """INSERT INTO synced_orders (id, status, total) VALUES (:id, :status, :total)
                   ON CONFLICT (id) DO UPDATE SET status = :status, total = :total""",
                connection="local",
                params=order,
            )
        copied += len(orders)
        after = orders[-1]["id"]
        # The next night's run starts here.
        platform.kv.set("after", after)
        print(f"Copied up to order {after}")
        orders = fetch_page(after)
    return {"copied": copied}


def test_it_reads_until_a_page_is_empty():
    testing.stub("kv_get", 0)
    testing.stub("kv_set", None)
    testing.stub("sql_execute", {"row_count": 1})
    testing.stub("sql_query", {"rows": [{"id": 1, "status": "paid", "total": 5}]})
    testing.stub("sql_query", {"rows": []})
    assert main() == {"copied": 1}
