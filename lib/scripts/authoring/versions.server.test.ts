import { describe, expect, it } from "vitest";
import { addUser } from "@/lib/testing/identity";
import { startPortico } from "@/lib/testing/portico";
import { createScript, saveScript } from "@/lib/testing/scripts";

const portico = await startPortico();
const author = await addUser(portico, ["author"]);
const other = await addUser(portico, ["author"]);

const answering = (value) => `def handle(req):\n    return {"json": ${value}}\n`;
const read = (id, key?) => portico.ok("GET", `/portal/scripts/${id}`, undefined, { key });
const patch = (id, body, key?) => portico.api("PATCH", `/portal/scripts/${id}`, body, { key });
const create = (body, key?) => portico.api("POST", "/portal/scripts", body, { key });
const restore = (id, n, key?) =>
  portico.api("POST", `/portal/scripts/${id}/versions/${n}/restore`, {}, { key });

async function publish(script) {
  const binding = { endpoint: script.name, auth_mode: "signed_in" };
  await portico.ok("PUT", `/portal/scripts/${script.id}/endpoint`, binding);
  return async () => {
    const headers = { "x-api-key": portico.adminKey };
    const response = await portico.fetch(`/endpoints/${script.name}`, { headers });
    return response.ok ? response.json() : response.status;
  };
}

describe("saving", () => {
  it("keeps every version, with its author and their roles", async () => {
    const { id, ...script } = await createScript(portico, answering(1), {
      key: author.key,
      project: "shop",
      name: "a.b",
    });
    expect(script).toMatchObject({ version: 1, kind: "script", principal: "script:shop/a.b" });
    await saveScript(portico, id, answering(2));
    expect((await restore(id, 1, author.key)).body).toMatchObject({
      version: 3,
      source: answering(1),
    });

    const { items, next_cursor } = await portico.ok(
      "GET",
      `/portal/scripts/${id}/versions?limit=2`,
    );
    expect(items).toMatchObject([
      { version: 3, author_email: author.email, author_roles: ["author"], restored_from: 1 },
      { version: 2, author_roles: ["admin"] },
    ]);
    const rest = await portico.ok("GET", `/portal/scripts/${id}/versions?cursor=${next_cursor}`);
    expect(rest).toMatchObject({ items: [{ version: 1 }], next_cursor: null });
    const { diff } = await portico.ok("GET", `/portal/scripts/${id}/diff?to=2`);
    expect(diff).toContain('-    return {"json": 1}\n+    return {"json": 2}');
    expect(await read(id)).toMatchObject({
      runs_as: { email: author.email, roles: ["author"] },
      saves_as: { roles: ["admin"] },
      written_by_another: true,
    });
    expect((await restore(id, 9)).status).toBe(404);
  });

  it("holds a name once in each project", async () => {
    const body = { name: "twice", source: "" };
    const racing = await Promise.all([create(body), create(body)]);
    expect(racing.map(({ status }) => status).sort()).toEqual([201, 409]);
    expect((await create({ ...body, project: "elsewhere" })).status).toBe(201);
    expect((await create({ name: "no/slash", source: "" })).body.error.details[0].field).toBe(
      "name",
    );
  });

  const token = "ghp_" + "a1".repeat(18);
  it.each([
    ["starlark", "x = 1\ny = (", 2, ""],
    ["starlark", "def main():\n    return nowhere", 2, "nowhere"],
    ["python", "def main():\n    return nowhere", 2, "nowhere"],
    ["python", "x = 1\nimport os", 2, "no module named os"],
    ["starlark", `x = 1\r\ny = "${token}"`, 2, "a GitHub token"],
    ["python", `KEY = """\n\n-----BEGIN RSA ${"PRIVATE"} KEY-----"""`, 3, "a private key"],
    ["starlark", "def test_it():\n    assert.eq(1 + 1, 3)", 2, "test_it failed: 2 != 3"],
  ])("refuses %s source %#, at its line", async (language, source, line, message) => {
    const { id } = await createScript(portico, "", { language: language as any });
    const { status, body, text } = await saveScript(portico, id, source);
    expect(status).toBe(400);
    expect(body.error.details[0]).toMatchObject({ line, column: expect.any(Number) });
    expect(body.error.message).toContain(message);
    expect(text).not.toContain(token);
    expect((await read(id)).version).toBe(1);
  });

  it("takes source as editors save it, up to 256 KiB", async () => {
    const source = '\ufeffdef handle(req):\r\n\treturn {"json": "é"}';
    const script = await createScript(portico, source);
    expect(script.source).toBe(source);
    expect(await (await publish(script))()).toBe("é");
    const padded = (bytes) => answering(1).padEnd(bytes, "#");
    expect((await saveScript(portico, script.id, padded(256 * 1024))).status).toBe(200);
    expect((await saveScript(portico, script.id, padded(256 * 1024 + 1))).text).toContain(
      "256 KiB",
    );
  });

  it("loses nothing when two editors save at once", async () => {
    const { id } = await createScript(portico, answering(0));
    const saveAll = (options) =>
      Promise.all([1, 2, 3].map((n) => saveScript(portico, id, answering(n), options)));
    const guarded = await saveAll({ base_version: 1 });
    expect(guarded.map(({ status }) => status).sort()).toEqual([200, 409, 409]);
    expect((await read(id)).source).toBe(
      answering(1 + guarded.findIndex(({ status }) => status === 200)),
    );

    for (const [index, { body }] of (await saveAll({})).entries()) {
      const version = await portico.ok("GET", `/portal/scripts/${id}/versions/${body.version}`);
      expect(version.source).toBe(answering(index + 1));
    }
    expect((await read(id)).version).toBe(5);
  });

  it("protects what an endpoint needs", async () => {
    const script = await createScript(portico, answering(1), { name: "in-use" });
    const call = await publish(script);
    for (const source of ["def main():\n    pass", "def handle():\n    pass"]) {
      expect((await saveScript(portico, script.id, source)).body.error.message).toContain(
        'handle(req), which the endpoint "in-use"',
      );
    }
    const refused = await portico.api("DELETE", `/portal/scripts/${script.id}`);
    expect([refused.status, refused.body.error.message]).toEqual([
      409,
      expect.stringContaining('the endpoint "in-use"'),
    ]);
    await patch(script.id, { status: "deprecated" });
    expect(await call()).toBe(503);
    await portico.ok("DELETE", `/portal/scripts/${script.id}/endpoint`);
    await portico.ok("DELETE", `/portal/scripts/${script.id}`);
    expect((await portico.api("GET", `/portal/scripts/${script.id}`)).status).toBe(404);
  });
});

describe("owners", () => {
  it("answers for another's script as for none, until it is transferred", async () => {
    const { id } = await createScript(portico, answering(1), { key: author.key });
    const asOther = (path) =>
      portico.api("GET", `/portal/scripts/${path}`, undefined, { key: other.key });
    expect((await asOther(id)).text).toBe((await asOther("none")).text);
    expect((await patch(id, { owner_email: other.email }, author.key)).status).toBe(403);
    expect((await patch(id, { owner_email: "nobody@example.com" })).status).toBe(400);
    await patch(id, { owner_email: other.email.toUpperCase() });
    expect((await asOther(id)).body).toMatchObject({
      owner_email: other.email,
      runs_as: { email: author.email },
    });
    expect((await saveScript(portico, id, answering(2), { key: author.key })).status).toBe(404);
  });

  it("lists a person's own scripts, by page and by search", async () => {
    const { key } = await addUser(portico, ["author"]);
    for (const name of ["list_c", "list-a", "listxb"])
      await createScript(portico, "", { name, key, description: `About ${name}` });
    const list = (query) => portico.ok("GET", `/portal/scripts?${query}`, undefined, { key });
    const first = await list("limit=2");
    const second = await list(`limit=2&cursor=${encodeURIComponent(first.next_cursor)}`);
    expect([...first.items, ...second.items].map(({ name }) => name).sort()).toEqual([
      "list-a",
      "list_c",
      "listxb",
    ]);
    expect((await list("q=ABOUT+list_")).items).toMatchObject([
      { name: "list_c", kind: "library" },
    ]);
  });
});

describe("reach", () => {
  const querying = `
    def handle(req):
        platform.kv.get("a")
        return {"json": platform.query("SELECT 1")["rows"]}
  `;

  it("lists what a source uses, and warns of what its author cannot reach", async () => {
    const { id, findings } = await createScript(portico, querying, { key: author.key });
    expect(findings).toContainEqual(
      expect.objectContaining({
        severity: "warning",
        line: 3,
        message: expect.stringContaining("local"),
      }),
    );
    const source =
      'def main():\n    platform.http("crm", "/")\n    platform.qurey("x")\n    platform.call("kv_list")';
    const checked = await portico.ok("POST", `/portal/scripts/${id}/validate`, { source });
    expect(checked).toMatchObject({ tools: ["http_request", "kv_list"], connections: ["crm"] });
    expect(checked.findings.map(({ line }) => line)).toEqual([2, 3]);
  });

  it("refuses a save or restore that would take a connection from a published script", async () => {
    const script = await createScript(portico, querying);
    await publish(script);
    await patch(script.id, { owner_email: author.email });
    const { key } = author;
    for (const { status, text } of [
      await saveScript(portico, script.id, querying, { key }),
      await restore(script.id, 1, key),
    ]) {
      expect([status, text]).toEqual([
        400,
        expect.stringContaining("would lose the connection local"),
      ]);
    }
  });

  it("gives a restored version the roles of whoever restores it", async () => {
    const script = await createScript(
      portico,
      answering('platform.call("sql_" + "query", {"sql": "SELECT 1"})'),
    );
    await patch(script.id, { owner_email: author.email });
    expect((await restore(script.id, 1, author.key)).body.runs_as.roles).toEqual(["author"]);
    expect(await (await publish(script))()).toBe(500);
    const { failures } = await portico.ok("GET", `/portal/scripts/${script.id}/endpoint`);
    expect(failures[0].error).toMatch(/persona|roles/);
  });
});

describe("libraries", () => {
  const giving = (value) => `def value():\n    return ${value}\n`;
  const loading = (name) => `load("${name}", "value")\n${answering("value()")}`;

  it("saves a source whose missing import is guarded, and loads the library once there is one", async () => {
    const python = { language: "python", project: "guarded" };
    const guarded = (classes) =>
      `try:\n    from extra import value\nexcept ${classes}:\n    value = lambda: "absent"\n${answering("value()")}`;
    const script = await createScript(portico, guarded("(KeyError, ImportError)"), python);
    expect(script.findings).toMatchObject([{ severity: "warning", line: 2 }]);
    const call = await publish(script);
    expect(await call()).toBe("absent");

    const save = async (source) => (await saveScript(portico, script.id, source)).status;
    expect(await save(guarded("KeyError"))).toBe(400);
    expect(
      await save(`try:\n    def f():\n        import extra\nexcept ImportError:\n    pass`),
    ).toBe(400);
    const forCheckers = "import typing\nif typing.TYPE_CHECKING:\n    import extra\n";
    expect(await save(forCheckers + answering(1))).toBe(200);

    await createScript(portico, giving(7), { ...python, name: "extra" });
    await save(guarded("ImportError"));
    expect(await call()).toBe(7);
  });

  it("lets only one's own library hide a standard module", async () => {
    const python = { language: "python", project: "hiding" };
    const source = `import http\n${answering('hasattr(http, "value")')}`;
    const library = await createScript(portico, giving(1), {
      ...python,
      name: "http",
      key: author.key,
    });
    expect((await patch(library.id, { shared: true })).status).toBe(200);
    const own = await createScript(portico, source, { ...python, key: author.key });
    const others = await createScript(portico, source, { ...python, key: other.key });
    const [callOwn, callOthers] = [await publish(own), await publish(others)];
    expect([await callOwn(), await callOthers()]).toEqual([true, false]);

    await saveScript(portico, own.id, `${source}\n`);
    expect(await callOwn()).toBe(true);
  });

  it("never lets an edit of a library change what runs with someone else's roles", async () => {
    const library = await createScript(portico, giving(1), { key: author.key });
    const source = loading(library.name);
    const script = await createScript(portico, source);
    const call = await publish(script);
    await saveScript(portico, library.id, giving(2), { key: author.key });
    expect(await call()).toBe(1);

    const { body } = await saveScript(portico, script.id, source);
    expect(body.libraries).toMatchObject([
      { version: 1, latest_version: 2, latest_author_email: author.email },
    ]);
    expect(body.findings[0].message).toContain("update_libraries");
    expect(await call()).toBe(1);
    expect((await portico.ok("GET", "/portal/library-updates")).items).toMatchObject([
      { id: script.id },
    ]);

    await saveScript(portico, script.id, source, { update_libraries: true });
    expect(await call()).toBe(2);
    await saveScript(portico, library.id, giving(3));
    await saveScript(portico, library.id, giving(4), { key: author.key });
    await saveScript(portico, script.id, source);
    expect(await call()).toBe(3);
    await restore(script.id, 1);
    expect(await call()).toBe(1);
  });

  it("says which library versions a draft, a save and a comparison have", async () => {
    const { id: libraryId, name } = await createScript(portico, giving(110));
    const source = loading(name);
    const script = await createScript(portico, source);
    const [path, call] = [`/portal/scripts/${script.id}`, await publish(script)];
    await saveScript(portico, libraryId, giving(120));
    const moves = [{ message: `${name} moves from version 1 to version 2.` }];
    const libraries = [{ name, version: 2 }];

    expect(await portico.ok("POST", `${path}/validate`, {})).toMatchObject({
      libraries,
      findings: moves,
    });
    const draft = (fields) => portico.ok("POST", `${path}/dry-run`, { request: {}, ...fields });
    expect(await draft({})).toMatchObject({ result: { json: 120 }, libraries });
    expect(await draft({ keep_libraries: true })).toMatchObject({
      result: { json: 110 },
      libraries: [{ version: 1 }],
    });

    const save = (fields) => saveScript(portico, script.id, source, fields);
    expect((await save({ keep_libraries: true, update_libraries: true })).status).toBe(400);
    await save({ keep_libraries: true });
    expect(await call()).toBe(110);
    expect((await save({})).body.findings).toMatchObject(moves);
    expect(await call()).toBe(120);
    expect((await portico.ok("GET", `${path}/diff`)).libraries).toEqual([{ name, from: 1, to: 2 }]);

    await saveScript(portico, script.id, `${source}def test_it():\n    pass\n`);
    expect((await restore(script.id, 1)).body.findings.map(({ message }) => message)).toEqual(
      expect.arrayContaining(["test_it is dropped.", `${name} moves from version 2 to version 1.`]),
    );
  });

  it("still sees a library move when its import takes its new name", async () => {
    const library = await createScript(portico, giving(1));
    const script = await createScript(portico, loading(library.name));
    await saveScript(portico, library.id, giving(2));
    await patch(library.id, { name: "moved_on" });
    const { body } = await saveScript(portico, script.id, loading("moved_on"));
    expect(body.findings).toMatchObject([{ message: expect.stringContaining("moves from") }]);
    expect((await portico.ok("GET", `/portal/scripts/${script.id}/diff`)).libraries).toEqual([
      { name: "moved_on", from: 1, to: 2 },
    ]);
  });

  it("lists a library's loaders, and warns when it stops being a library", async () => {
    const { key } = author;
    const library = await createScript(portico, giving(1), { key });
    const via = `load("${library.name}", old = "value")\n${giving("old()")}`;
    const middle = await createScript(portico, via, { key, name: "via_middle" });
    const top = await createScript(portico, loading(middle.name), { key, name: "via_top" });
    await createScript(portico, loading(library.name));
    expect(
      await portico.ok("GET", `/portal/scripts/${library.id}/loaders`, undefined, { key }),
    ).toEqual({
      items: [
        { id: middle.id, name: middle.name, loads_version: 1 },
        { id: top.id, name: top.name, loads_version: null },
      ],
      others: 1,
    });

    const turned = await saveScript(portico, library.id, giving(2) + answering(1), { key });
    expect(turned.body.findings).toMatchObject([
      { line: 3, message: expect.stringContaining("3 scripts load it") },
    ]);
    expect((await saveScript(portico, middle.id, via, { key })).body).toMatchObject({
      libraries: [{ version: 1 }],
      findings: [{ message: expect.stringContaining("it is now a script") }],
    });
    const updates = await portico.ok("GET", "/portal/library-updates", undefined, { key });
    expect(updates.items.map(({ id }) => id)).not.toContain(middle.id);
  });

  it.each([
    ["text-utils", "Python cannot import"],
    ["2fa", "Python cannot import"],
    ["shop.class", "Python cannot import"],
    ["math", "built-in module"],
    ["platform.extras", "built-in module"],
    ["shop.text_utils", undefined],
  ])("says whether a library can be imported as %s", async (name, problem) => {
    const { findings } = await createScript(portico, giving(1), { name, project: "names" });
    expect(findings).toMatchObject(problem ? [{ message: expect.stringContaining(problem) }] : []);
  });

  it("loads only what is the author's own or shared, within the project", async () => {
    const library = await createScript(portico, giving(1), { name: "private" });
    const attempt = (fields = {}) =>
      create({ name: "loader", source: loading("private"), ...fields }, author.key);
    expect((await attempt()).text).toContain("no library of that name");
    await patch(library.id, { shared: true });
    expect((await attempt({ project: "elsewhere" })).status).toBe(400);
    expect((await attempt({ source: 'load("private", "absent")' })).text).toContain(
      "does not define absent",
    );
    expect((await attempt()).status).toBe(201);
    expect(
      (await portico.api("DELETE", `/portal/scripts/${library.id}`)).body.error.message,
    ).toContain('the script "loader"');
  });

  it("names only the scripts that its owner may see, when it cannot be deleted", async () => {
    const { key } = author;
    const library = await createScript(portico, giving(1), { key });
    const own = await createScript(portico, loading(library.name), { key });
    await createScript(portico, loading(library.name), { name: "layoffs" });
    const refused = await portico.api("DELETE", `/portal/scripts/${library.id}`, undefined, {
      key,
    });
    expect(refused.body.error.message).toBe(
      `${library.name} cannot be deleted: it is used by the script "${own.name}", another script.`,
    );
  });

  it("gives each library the versions that it pinned, and refuses a cycle", async () => {
    const inner = await createScript(portico, giving(1), { name: "inner" });
    await createScript(portico, `load("inner", old = "value")\n${giving("old()")}`, {
      name: "outer",
    });
    await saveScript(portico, inner.id, giving(2));
    const script = await createScript(
      portico,
      `load("inner", "value")\nload("outer", via = "value")\n${answering("[value(), via()]")}`,
    );
    expect(await (await publish(script))()).toEqual([2, 1]);
    expect((await saveScript(portico, inner.id, 'load("outer", "value")')).text).toContain("cycle");
    expect(
      (await create({ name: "x", source: `load("${script.name}", "handle")` })).text,
    ).toContain("not a library");
  });

  it("imports libraries of either dialect in every Python form", async () => {
    await createScript(portico, giving(1), { name: "pkg.star" });
    await createScript(portico, "class Box:\n    size = 2", { name: "pkg.py", language: "python" });
    const imports =
      "import pkg.star\nfrom pkg import py\nfrom pkg.py import Box\nimport pkg.star as s\nimport platform\n";
    const source = imports + answering("[pkg.star.value(), py.Box is Box, Box.size, s.value()]");
    const script = await createScript(portico, source, { language: "python" });
    expect(await (await publish(script))()).toEqual([1, true, 2, 1]);
  });
});

it("sends enum members and subclasses of str and int out as their plain values", async () => {
  const source = `from enum import Enum, IntEnum, StrEnum
from http import HTTPStatus

class Status(str, Enum):
    PAID = "paid"
class Size(Enum):
    LARGE = 3
class Header(StrEnum):
    STATE = "x-state"
class Cents(int):
    def __str__(self): return "money"

def handle(req):
    platform.kv.set(Status.PAID, {Status.PAID: [Size.LARGE, Cents(5)]})
    row = platform.query("select :status::text as status, :cents::int + 1 as cents", params={"status": Status.PAID, "cents": Cents(5)})["rows"][0]
    return {
        "status": HTTPStatus.CREATED,
        "headers": {Header.STATE: Status.PAID},
        "json": {Status.PAID: platform.kv.get("paid"), "row": row, "size": Size.LARGE},
    }
`;
  const script = await createScript(portico, source, { language: "python" });
  await publish(script);
  const headers = { "x-api-key": portico.adminKey };
  const response = await portico.fetch(`/endpoints/${script.name}`, { headers });
  expect(await response.json()).toEqual({
    paid: { paid: [3, 5] },
    row: { status: "paid", cents: 6 },
    size: 3,
  });
  expect([response.status, response.headers.get("x-state")]).toEqual([201, "paid"]);
});
