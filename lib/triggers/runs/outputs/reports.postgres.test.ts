import { readXlsx } from "hucre/xlsx";
import { beforeAll, expect, test } from "vitest";
import { browserSession } from "@/lib/testing/identity";
import { startPortico } from "@/lib/testing/portico";
import { addRunnable } from "@/lib/testing/runs";
import { startMailbox } from "@/lib/testing/smtp";
import { addConnection } from "@/lib/testing/tools";

const portico = await startPortico();
const mailbox = await startMailbox();
const withKey = { authorization: `Bearer ${portico.adminKey}` };

beforeAll(async () => {
  await addConnection(portico, "mail", mailbox.connection);
  return mailbox.stop;
});

async function download(path: string, headers: Record<string, string> = withKey) {
  const response = await portico.fetch(path, { headers });
  return { headers: response.headers, bytes: Buffer.from(await response.arrayBuffer()) };
}

const REPORT = [
  'first = platform.export("towns", [{"town": "Köln"}])',
  'platform.export("towns", [{"town": "Oslo"}])',
  'platform.export("sales", [{"zip": "007", "n": 2}], "xlsx")',
  'platform.export("scan.pdf", b"%PDF\\xff")',
  `platform.export("board", '<p id="data"></p>', "html")`,
  'platform.publish_data("board", 42)',
  'files = [first, "towns", "sales", "scan.pdf", "board"]',
  'platform.email("mail", "ann@example.com", "Sales", html = "<h1>Sales</h1>", attachments = files)',
];

async function expectReport() {
  const [mail, ...others] = mailbox.messages.splice(0);
  expect([mail!.html, others]).toEqual([expect.stringContaining("<h1>Sales</h1>"), []]);
  const [first, last, sales, scan, board] = mail!.attachments;
  expect(mail!.attachments.map((file) => file.filename)).toEqual([
    "towns.csv",
    "towns.csv",
    "sales.xlsx",
    "scan.pdf",
    "board.html",
  ]);
  expect([first, last, board].map((file) => file!.content.toString())).toEqual([
    "\ufefftown\r\nKöln\r\n",
    "\ufefftown\r\nOslo\r\n",
    '<p id="data">42</p>',
  ]);
  expect((await readXlsx(sales!.content)).sheets[0]!.rows).toEqual([
    ["zip", "n"],
    ["007", 2],
  ]);
  expect(scan).toMatchObject({
    contentType: "application/pdf",
    content: Buffer.from("%PDF\xff", "latin1"),
  });
}

test("a run mails its own outputs, and the audit row names them", async () => {
  const run = await (await addRunnable(portico, REPORT)).run();
  expect(run.error).toBeNull();
  await expectReport();
  const audit = await portico.ok(
    "GET",
    `/admin/audit?session_id=${run.run_id}&tool_name=send_email`,
  );
  expect(audit.items[0].parameters.attachments).toContain("sales.xlsx");
});

test("a run that waited, failed and was resumed mails what it exported before", async () => {
  const pause = ['platform.wait("go", 600)', 'fail("not yet")'];
  const job = await addRunnable(portico, REPORT.toSpliced(-1, 0, ...pause));
  const { run_id } = await job.run({ wait_seconds: 0 });
  await job.reaches("waiting");
  await portico.ok("POST", `/portal/runs/${run_id}/signals/go`, {});
  await job.reaches("failed");
  const lines = REPORT.toSpliced(-1, 0, pause[0]!).map((line) => `    ${line}\n`);
  await portico.ok("PUT", `${job.path}/source`, { source: `def main():\n${lines.join("")}` });
  await portico.ok("POST", `/portal/runs/${run_id}/resume`, {});
  await job.reaches("succeeded");
  await expectReport();
});

test("a draft mails the outputs that it did not store", async () => {
  const job = await addRunnable(portico, REPORT);
  const draft = await portico.ok("POST", `${job.path}/dry-run`, { allow_writes: true });
  expect(draft).toMatchObject({ status: "succeeded" });
  await expectReport();
  expect((await portico.ok("GET", `${job.path}/outputs`)).items).toEqual([]);
});

test("a failed run that mailed its outputs replays, alone and in a test, and sends nothing", async () => {
  const job = await addRunnable(portico, [...REPORT, 'fail("after the mail")']);
  await job.run();
  mailbox.messages.length = 0;
  const failures = async () => (await portico.ok("GET", `${job.path}/failures`)).items;
  await expect.poll(failures).toHaveLength(1);
  const [{ id }] = await failures();
  const replay = await portico.ok("POST", `${job.path}/failures/${id}/replay`, {});
  expect(replay.error).toContain("after the mail");
  const { source } = await portico.ok("POST", `${job.path}/failures/${id}/test`, {});
  const fixed = source.replace('fail("after the mail")', "pass");
  expect(await portico.ok("POST", `${job.path}/test`, { source: fixed })).toMatchObject({
    tests: [{ passed: true }],
  });
  expect(mailbox.messages).toEqual([]);
});

test("another run's output cannot be attached", async () => {
  const job = await addRunnable(portico, [
    "if run.params:",
    '    return platform.export("towns", [[1]])',
    'platform.email("mail", "ann@example.com", "Old", "", attachments = ["towns"])',
  ]);
  await job.run({ args: { first: true } });
  expect((await job.run()).error).toContain('This run has exported no output named "towns"');
  expect(mailbox.messages).toEqual([]);
});

test("a person's CSV is marked as UTF-8 for Excel, and a program's is not", async () => {
  const job = await addRunnable(portico, [
    'platform.export("a", [["Köln"]])',
    'platform.export("b.csv", b"K\\xf6ln")',
  ]);
  const [table, raw] = (await job.run()).outputs;
  const browser = (await browserSession(portico)).headers;
  expect((await download(table.download_url)).bytes.toString()).toBe("Köln\r\n");
  expect((await download(table.download_url, browser)).bytes.toString()).toBe("\ufeffKöln\r\n");
  const audit = "/api/v1/admin/audit?format=csv";
  expect((await download(audit)).bytes.toString()).toMatch(/^id,/);
  expect((await download(audit, browser)).bytes.toString()).toMatch(/^\ufeffid,/);

  const file = await download(raw.download_url, browser);
  expect(file.bytes.toString("latin1")).toBe("Köln");
  expect(file.headers.get("content-disposition")).toContain('filename="b.csv"');
  const view = await portico.fetch(raw.view_url, { headers: withKey, redirect: "manual" });
  expect(view.headers.get("location")).toBe(raw.download_url);
});

test("Python's dates are dates in a workbook, and the same text is text", async () => {
  const source = `from dataclasses import dataclass
from datetime import date, datetime

@dataclass
class Row:
    at: date

def main():
    times = [datetime.fromisoformat("2026-03-01T09:30:00+02:00"), date(1815, 12, 10), "2026-03-01"]
    platform.export("days", [Row(date(2026, 3, 1))] + [{"at": at} for at in times], "xlsx")
`;
  const { id } = await portico.ok("POST", "/portal/scripts", {
    name: "days",
    language: "python",
    source,
  });
  const run = await portico.ok("POST", `/portal/scripts/${id}/runs`, { wait_seconds: 30 });
  expect(run.error).toBeNull();
  const { bytes } = await download(run.outputs[0].download_url);
  const [sheet] = (await readXlsx(bytes, { readStyles: true })).sheets;
  expect(sheet!.rows.flat()).toEqual([
    "at",
    new Date("2026-03-01Z"),
    new Date("2026-03-01T09:30Z"),
    "1815-12-10",
    "2026-03-01",
  ]);
  expect(sheet!.cells!.get("2,0")!.style!.numFmt).toBe('yyyy-mm-dd hh:mm:ss"+02:00"');
});
