import { PorticoError } from "@/lib/kernel/base/errors";
import type { Data } from "@/lib/kernel/data/data";
import { type DataDict, dictEntries, dictOf, isDict } from "@/lib/kernel/data/dict";
import { sameData } from "@/lib/kernel/data/equal";
import { ENDPOINT_SOURCE } from "../activity/schemas";
import { Literals } from "./literal";
import { buildRequest } from "../sandbox/build-request";
import { REQUEST_KEYS } from "../sandbox/request";
import type { ScriptLanguage } from "../schemas";
import type { GeneratedTest, KeptCall } from "../types";

/** Those that `testing.request` can often work out, the longest-winded first. */
const DERIVABLE_KEYS = [
  "query_all",
  "form_all",
  "body",
  "json",
  "form",
  "files",
  "query",
  "params",
  "headers",
  "caller",
];

function gives(parts: Map<Data, Data>, request: Data): boolean {
  try {
    return sameData(buildRequest(parts), request);
  } catch (error) {
    if (error instanceof PorticoError) return false;
    throw error;
  }
}

/** The fewest arguments from which `testing.request` builds this request. */
function requestArguments(request: DataDict): [Data, Data][] {
  let parts = new Map(dictEntries(request).filter(([key]) => REQUEST_KEYS.has(key as string)));
  const whole = buildRequest(parts);
  for (const key of DERIVABLE_KEYS) {
    const fewer = new Map(parts);
    fewer.delete(key);
    if (gives(fewer, whole)) parts = fewer;
  }
  return [...parts];
}

const STATUS = 'testing.response(response).get("status", 200)';

/** `assert.lt` runs in both dialects, but no other tool for Python can read it. */
const STYLES = {
  starlark: { equals: " = ", check: `assert.lt(${STATUS}, 500)`, blankLines: 1 },
  python: { equals: "=", check: `assert ${STATUS} < 500`, blankLines: 2 },
};

/** The JSON is compared as a caller reads it, where a date, a Decimal or a tuple is no longer one. */
function answerChecks(
  { status, json }: NonNullable<KeptCall["answer"]>,
  literals: Literals,
): string[] {
  const isPython = literals.language === "python";
  const equal = (actual: string, expected: Data): string =>
    isPython
      ? `assert ${actual} == ${literals.of(expected)}`
      : `assert.eq(${actual}, ${literals.of(expected)})`;
  if (json === undefined) return [equal(STATUS, status)];
  if (isPython) literals.imports.add("import json");
  const sent = isPython
    ? "json.loads(testing.body(response))"
    : "json.decode(str(testing.body(response)))";
  return [equal(STATUS, status), equal(sent, json)];
}

function callLines(
  { source, function: name, args = [], kwargs = {}, answer }: KeptCall,
  literals: Literals,
): string[] {
  const { equals, check } = STYLES[literals.language];
  const [request] = args;
  if (source === ENDPOINT_SOURCE && isDict(request)) {
    return [
      `response = ${name}(testing.request(`,
      ...requestArguments(request).map(
        ([key, value]) => `    ${key as string}${equals}${literals.of(value)},`,
      ),
      "))",
      ...(answer ? answerChecks(answer, literals) : [check]),
    ];
  }
  const named = dictEntries(kwargs);
  const spread = named.length > 0 ? [`**${literals.of(dictOf(named))}`] : [];
  return [`${name}(${[...args.map((value) => literals.of(value)), ...spread].join(", ")})`];
}

function unusedName(source: string, prefix: string): string {
  let number = 1;
  while (source.includes(`${prefix}_${number}(`)) number++;
  return `${prefix}_${number}`;
}

/** Writes a test that repeats a call from its recording, and expects its answer or else no failure. */
export function writeTest(
  call: KeptCall,
  runId: string,
  source: string,
  language: ScriptLanguage,
): GeneratedTest {
  const literals = new Literals(language);
  const calling = callLines(call, literals);
  const name = unusedName(source, call.answer ? "test_request" : "test_failure");
  const subject = call.answer ? "a request that was answered by" : "a call that failed in";
  const body = [
    `"""Repeats ${subject} version ${call.version}."""`,
    ...literals.imports,
    `testing.replay(${literals.of(runId)})`,
    ...calling,
  ];
  const lineEnd = source.includes("\r\n") ? "\r\n" : "\n";
  const test = [`def ${name}():`, ...body.map((line) => `    ${line}`), ""].join(lineEnd);
  const gap = lineEnd.repeat(1 + STYLES[language].blankLines);
  return { name, test, source: source.trimEnd() + gap + test, run_id: runId };
}
