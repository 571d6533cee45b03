import type { ScriptLanguage } from "@/lib/scripts/schemas";

const SLUG_CHECKS: Record<ScriptLanguage, string> = {
  starlark: 'assert.eq(slug("Hello World"), "hello-world")',
  python: 'assert slug("Hello World") == "hello-world"',
};

/** Starting points in either dialect, which publish nothing. */
export const BLANKS = [
  {
    value: "blank:handler",
    label: "Handler",
    description: "Answers HTTP requests once it is bound.",
    sourceIn: () => `def handle(req):
    """Greets the caller."""
    name = req["query"].get("name", "world")
    return {"json": {"greeting": "Hello, " + name}}
`,
  },
  {
    value: "blank:job",
    label: "Job",
    description: "Runs when asked, or on a schedule.",
    sourceIn: () => `def main():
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
    sourceIn: (language: ScriptLanguage) => `def slug(text):
    """Makes a title fit for an address."""
    return "-".join(text.lower().split())


def test_slug():
    ${SLUG_CHECKS[language]}
`,
  },
] as const;
