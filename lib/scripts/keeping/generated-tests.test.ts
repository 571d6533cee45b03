import { expect, test } from "vitest";
import { keptWithTests } from "./generated-tests";

const OWN_CODE = `def handle(req):
    return {"json": {"password": "the author's own"}}
`;
const testWith = (id: string, line: string) => `
def test_failure_1():
    """Repeats a call that failed in version 1."""
    testing.replay("${id}")
    response = handle(testing.request(
        ${line},
    ))
`;

function upgrade(source: string): string {
  return keptWithTests("one", { calls: [] }, [source], source).sources[0]!;
}

test.each([
  ['headers = {"x-partner-token": "abc-123"}', 'headers = {"x-partner-token": "stand-in-000001"}'],
  [
    'query_all = {"token": ["abc-1", "abc-2"], "n": ["1"]}',
    'query_all = {"token": ["stand-in-000001", "stand-in-000002"], "n": ["1"]}',
  ],
  [
    'json = {"a": {"password": 123456}, "n": 1.5, "id": 12345678901234567890}',
    'json = {"a": {"password": "stand-in-000001"}, "n": 1.5, "id": 12345678901234567890}',
  ],
  ['body = "{\\"password\\":\\"a\\\\\\"b\\"}"', 'body = "{\\"password\\":\\"stand-in-000001\\"}"'],
  ['body = b"\\xff&password=abc-123"', 'body = b"\\xff&password=stand-in-000001"'],
])("%s loses its credential, and nothing else changes", (before, after) => {
  for (const lineEnd of ["\n", "\r\n"]) {
    const sourceWith = (line: string) =>
      (testWith("one", line) + OWN_CODE + testWith("other", before)).replaceAll("\n", lineEnd);
    expect(upgrade(sourceWith(before))).toBe(sourceWith(after));
    expect(upgrade(sourceWith(after))).toBe(sourceWith(after));
  }
});
