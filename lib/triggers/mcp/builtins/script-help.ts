import { invalidField } from "@/lib/kernel/base/errors";
import type { ReferenceEntry } from "@/lib/scripts/schemas";

/** Runs in the tests, exactly as an agent would send it. */
export const EXAMPLE_SOURCE = `def handle(req):
    """Looks one order up."""
    found = platform.query(
        "SELECT status FROM orders WHERE id = :id",
        params = {"id": req["params"]["id"]},
    )
    if not found["rows"]:
        return {"status": 404, "json": {"error": "no such order"}}
    return {"json": found["rows"][0]}

def test_finds_an_order():
    testing.stub("sql_query", {"columns": ["status"], "rows": [{"status": "shipped"}], "row_count": 1})
    answer = handle(testing.request(params = {"id": "42"}))
    assert.eq(answer["json"]["status"], "shipped")
`;

const MANUAL = `# Scripts

A script is one file, in \`starlark\` (the default) or \`python\`. Choose python for import, try,
classes and f-strings. A script has no files, network or environment: it reaches the world through
\`platform\` alone, as far as its author's personas allow. Nothing is kept between calls but in
platform.kv or a database. print() goes to the log, and fail("message") ends the call.

- handle(req) answers an HTTP endpoint.
- main() is what run_script and a schedule run. It reads run.params, and returns its result.
- Any function can be declared as an MCP tool, by an administrator, on the script's Tools tab or in
  /admin/settings/mcp. Its arguments are keywords, and run.caller says who is calling. It can also
  be declared as a resource or a prompt.
- A script with neither handle nor main is a library: load("name", "fn"), or import name.

# The usual order

1. validate {source}: findings, each with line and column.
2. create {name, source, language?}. Later saves are update {name, source, base_version?}.
3. run_draft {name, source?, args?} runs main(). With function, it runs that one, with args as its
   keywords. With request {method, path, params, query, headers, json}, it runs handle, or its
   route's function. It answers {run_id, status, result, log, error, calls}, and stops before the
   first write unless allow_writes is true.
4. Add test_* functions, and update. Every save runs them with no live platform: answer each call
   with testing.stub(tool, result), or all with testing.replay("<a draft's run_id>").
   A stub raises a result that is a PlatformError("message"). In python, write assert a == b.
5. endpoint_set {name, endpoint, auth_mode, methods?, path?} binds handle, and answers with its url.
   It replaces the whole binding. Only an administrator may bind, enable or disable.
   endpoint_list {name} shows the binding and its failed requests, with their tracebacks.
   With history_days in the binding, requests {name, caller?, q?} finds what callers sent. Before an
   update, compare {name, source} lists the kept requests that would be answered differently.
6. Or schedule_set {name, cron, timezone, args?}; then runs {name} and get_run {run_id}.

# Fixing a failure

1. failures {name?, q?} lists the failed requests, tool calls and runs, newest first. q is part of
   the error, or the request id that a failed call was answered with.
2. get_failure {name, failure_id} has the traceback, the log, the input and the platform calls.
3. replay {name, failure_id, source} repeats the call on your fix, and answers its platform calls
   from the recording. If the fix makes a read that was not recorded, add live_reads: true.
4. update with the fix. testing.replay("<the replay's run_id>") makes the case a test.

# Endpoints

auth_mode is signed_in (an API key or a browser session), public (behind a bot check; open_reads
spares GET) or signature (a webhook; give signature {scheme, secret_name}, where scheme is the
sender, such as stripe or twilio; meta also needs verify_secret_name). path is a template such
as /{id}. req is a dict: method, path, params, query, query_all, headers, body (bytes), json, form,
form_all, files, caller. Return {"status"?, "headers"?, and "json" or "body"}.

For a whole API, give routes in place of methods and path: [{method, path, function, allowed_roles?,
query_schema?, body_schema?, response_schema?}]. Each function takes req. The schemas are JSON Schema.
A request that breaks one gets 400, and a draft or test whose 2xx answer breaks response_schema fails.

# An example

${EXAMPLE_SOURCE}
Bind it with {"command": "endpoint_set", "name": "order-lookup", "endpoint": "orders",
"methods": ["GET"], "path": "/{id}", "auth_mode": "signed_in"}.`;

const PLATFORM_MODULES = ["platform", "run", "testing", "assert"];

function entriesOn(topic: string, reference: ReferenceEntry[]): string[] {
  return reference
    .filter(
      ({ name }) =>
        name === topic ||
        name.startsWith(`${topic}.`) ||
        (topic === "builtins" && !name.includes(".")),
    )
    .map(({ name, signature, doc }) => {
      // A signature may spell only the last part of the name.
      const parameters = signature?.includes("(") ? signature.slice(signature.indexOf("(")) : "";
      return `${name}${parameters}: ${doc}`;
    });
}

/** The manual, or with a topic, that part of the table that the editor's completions come from. */
export function helpOn(topic: string, reference: ReferenceEntry[]): string {
  const modules = reference.filter(({ kind }) => kind === "module").map(({ name }) => name);
  const topics = ["builtins", "str", "list", "dict", ...modules].join(", ");
  if (topic === "") {
    const functions = PLATFORM_MODULES.flatMap((name) => entriesOn(name, reference));
    return [
      MANUAL,
      "# Functions",
      functions.join("\n"),
      `help {topic, language} has more: ${topics}.`,
    ].join("\n\n");
  }
  const entries = entriesOn(topic, reference);
  if (entries.length > 0) return entries.join("\n");
  throw invalidField("topic", `Leave it out for the manual, or use one of ${topics}`);
}
