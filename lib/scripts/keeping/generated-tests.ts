// A test that release 0.1.0 made from a failure spells out the caller's request, credentials and all.
// Those are the only part of a source that Portico wrote, and the only part that it rewrites. The
// test and its recording get the same stand-ins, so the one still replays the other.
import type { Data } from "@/lib/kernel/data/data";
import { sameData } from "@/lib/kernel/data/equal";
import { Literals } from "../authoring/literal";
import type { Recording } from "../types";
import { replaceInRecording, standInsFor } from "./kept-recording";

/** From its `def` to its last indented line. The group is the id of its recording. */
const GENERATED_TEST =
  /^def test_\w+\(\):\r?\n[ \t]+"""Repeats a call that failed in version \d+\."""\r?\n[ \t]+testing\.replay\("([\w-]+)"\).*(?:(?:\r?\n)+[ \t].*)*/gm;
/** Such a test writes each string and whole number as JSON does, and bytes with `\x` escapes. */
const STRING = /"(?:[^"\\\r\n]|\\.)*"/.source;
const SCALAR = new RegExp(`b?${STRING}|(?<![\\w.])\\d+(?![\\w.])`, "g");
/** A key with its value, which may be a list as in `query_all`, or else a value alone. */
const ENTRY = new RegExp(
  `(${STRING})(: )(\\[(?:(?:${SCALAR.source})(?:, )?)*\\]|${SCALAR.source})|${SCALAR.source}`,
  "g",
);

/** Strings and bytes are written alike in both languages. */
const literals = new Literals("python");

function valueOf(literal: string): Data | undefined {
  try {
    if (!literal.startsWith("b")) return JSON.parse(literal) as Data;
    const json = literal
      .slice(1)
      .replace(/\\(.)/g, (escape, kind) => (kind === "x" ? "\\u00" : escape));
    return new Uint8Array(Buffer.from(JSON.parse(json) as string, "latin1"));
  } catch {
    // Someone has since written it in another way, which makes it theirs.
    return undefined;
  }
}

/** `rewrite` gets each value with the name that it stands under. What it leaves stays as written. */
function rewriteValues(test: string, rewrite: (value: Data, name?: Data) => Data): string {
  const rewriteAll = (written: string, name?: Data): string =>
    written.replace(SCALAR, (literal) => {
      const value = valueOf(literal);
      if (value === undefined) return literal;
      const rewritten = rewrite(value, name);
      return sameData(rewritten, value) ? literal : literals.of(rewritten);
    });
  return test.replace(ENTRY, (whole, key: string | undefined, colon: string, values: string) =>
    key === undefined ? rewriteAll(whole) : key + colon + rewriteAll(values, valueOf(key)),
  );
}

function namedValues(test: string): [value: Data, name?: Data][] {
  const found: [value: Data, name?: Data][] = [];
  rewriteValues(test, (value, name) => {
    found.push([value, name]);
    return value;
  });
  return found;
}

/** A credential that only such a test spells out is not one that the script knows. */
export function withoutGeneratedTests(source: string): string {
  return source.replace(GENERATED_TEST, "");
}

/**
 * Gives a recording its stand-ins, along with the tests that were generated for it in `sources`.
 * `wholeSource` is the text of the script and its libraries.
 */
export function keptWithTests(
  id: string,
  recording: Recording,
  sources: readonly string[],
  wholeSource: string,
): { recording: Recording; sources: string[] } {
  const tests = sources
    .flatMap((source) => [...source.matchAll(GENERATED_TEST)])
    .filter(([, replayed]) => replayed === id);
  const standIns = standInsFor(recording, withoutGeneratedTests(wholeSource));
  standIns.learn(tests.flatMap(([test]) => namedValues(test)));
  const rewrite = (test: string, replayed: string): string =>
    replayed === id ? rewriteValues(test, (value, name) => standIns.replace(value, name)) : test;
  return {
    sources: sources.map((source) => source.replace(GENERATED_TEST, rewrite)),
    recording: replaceInRecording(recording, standIns),
  };
}
