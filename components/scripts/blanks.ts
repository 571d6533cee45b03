/** Starting points that are valid in both dialects, and publish nothing. */
export const BLANKS = [
  {
    value: "blank:handler",
    label: "Handler",
    description: "Answers HTTP requests once it is bound.",
    source: `def handle(req):
    """Greets the caller."""
    name = req["query"].get("name", "world")
    return {"json": {"greeting": "Hello, " + name}}
`,
  },
  {
    value: "blank:job",
    label: "Job",
    description: "Runs when asked, or on a schedule.",
    source: `def main():
    """Counts its runs."""
    count = platform.kv.increment("runs")
    print("This is run", count)
    platform.result({"runs": count})
`,
  },
  {
    value: "blank:library",
    label: "Library",
    description: "Functions for other scripts to load.",
    source: `def slug(text):
    """Makes a title fit for an address."""
    return "-".join(text.lower().split())


def test_slug():
    assert.eq(slug("Hello World"), "hello-world")
`,
  },
] as const;
