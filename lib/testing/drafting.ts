import { expect } from "vitest";
import { addUser } from "@/lib/testing/identity";
import { startPortico } from "@/lib/testing/portico";
import { createScript, dedent } from "@/lib/testing/scripts";

/** A Portico with one order in `local`, and a script to try drafts and tests on. */
export async function startDrafting() {
  const portico = await startPortico();
  const author = await addUser(portico, ["author"]);
  const scratch = await createScript(portico, "");

  function draft(source, { id = scratch.id, key = undefined, ...fields }: any = {}) {
    return portico.ok(
      "POST",
      `/portal/scripts/${id}/dry-run`,
      { source: dedent(source), ...fields },
      { key },
    );
  }

  async function runTests(source, { id = scratch.id, key = undefined, ...fields }: any = {}) {
    return (
      await portico.ok(
        "POST",
        `/portal/scripts/${id}/test`,
        { source: dedent(source), ...fields },
        { key },
      )
    ).tests;
  }

  const setUp = await draft(
    `
  def main():
      platform.execute([
          ("CREATE TABLE orders (id text, status text)", None),
          ("INSERT INTO orders VALUES ('42', 'shipped')", None),
      ])
  `,
    { allow_writes: true },
  );
  expect(setUp.error).toBeNull();

  return { portico, author, scratch, draft, runTests };
}

export const LOOKUP = `def handle(req):
    """Looks one order up."""
    rows = platform.query(
        "SELECT status FROM orders WHERE id = :id",
        params = {"id": req["params"]["id"]},
    )
    return {"json": rows["rows"][0]}

def main():
    """Drafts one request."""
    platform.result(handle({
        "method": "GET",
        "path": "/endpoints/orders/42",
        "params": {"id": "42"},
        "caller": None,
    }))
`;
export const tested = (runId) => `${LOOKUP}
def test_handle():
    """Answers order 42."""
    testing.replay("${runId}")
    main()
    assert.eq(testing.outputs().result["json"]["status"], "shipped")
`;
