# Valid as Starlark and as Python. The suite supplies encode and decode.
def intloop(n):
    s = 0
    for i in range(n):
        s = (s + i * i + 7) % 1000003
    return s

def mkrows(n):
    rows = []
    for i in range(n):
        rows.append({"id": i, "region": "Region-" + str(i % 17), "status": ["new", "paid", "shipped"][i % 3], "amount": (i % 100) * 1.5, "tags": "a,b,c" + str(i % 5)})
    return rows

def agg(rows):
    totals = {}
    tags = {}
    ids = []
    for r in rows:
        if r["status"] == "new":
            continue
        k = r["region"].lower() + ":" + r["status"]
        totals[k] = totals.get(k, 0.0) + r["amount"]
        for t in r["tags"].split(","):
            tags[t] = tags.get(t, 0) + 1
        ids.append(str(r["id"]))
    return len(",".join(ids)) + len(sorted(totals.keys())) + tags["a"]

def fib(n):
    if n < 2:
        return n
    return fib(n - 1) + fib(n - 2)

def tiny(req):
    rows = query("SELECT status FROM orders WHERE id = :id", params = {"id": req["params"]["id"]})
    if not rows["rows"]:
        return {"status": 404, "json": {"error": "no such order"}}
    return {"json": rows["rows"][0]}

def query(sql, params = None):
    return {"rows": [{"id": params["id"], "status": "shipped"}]}

def tinyloop(n):
    c = 0
    for i in range(n):
        c += len(tiny({"method": "GET", "params": {"id": "42"}}))
    return c

def roundtrip(rows):
    return len(decode(encode(rows)))

def keysort(rows):
    by_amount = sorted(rows, key = lambda r: r["id"] * 7919 % 10007)
    by_region = sorted(by_amount, key = lambda r: (r["region"], -r["amount"]))
    return by_region[0]["id"]

def strings(rows):
    lines = []
    text = ""
    for r in rows:
        lines.append("%d;%s;%s" % (r["id"], r["region"].upper(), r["tags"].replace(",", " ")))
        text += "<li>{}: {}</li>".format(r["status"], r["id"])
    return len("\n".join(lines)) + len(text)

# What a Starlark author writes in place of classes.py.
def account(owner):
    return {"owner": owner, "balance": 0, "entries": 0}

def deposit(a, amount):
    a["balance"] += amount
    a["entries"] += 1

def records(n):
    total = 0
    for i in range(n):
        a = account("owner")
        deposit(a, i)
        deposit(a, 5)
        total += a["balance"] // a["entries"]
    return total
