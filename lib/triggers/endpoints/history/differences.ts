// Finds where two answers, or two calls' arguments, differ.
import type { Data } from "@/lib/kernel/data/data";
import { dictEntries, isDict, isList } from "@/lib/kernel/data/dict";
import { fingerprint, sameData } from "@/lib/kernel/data/equal";
import { stringifyJson } from "@/lib/kernel/data/json";
import { sizeOf } from "@/lib/kernel/data/size";
import type { KeptResponse } from "@/lib/scripts/activity/schemas";
import { looselyMatches } from "@/lib/scripts/keeping/loose-match";
import type { KeptCall } from "@/lib/scripts/types";
import { jsonOf } from "./entry";
import type { Difference } from "./schemas";

export const MAX_DIFFERENCES = 20;
const SHOWN_LENGTH = 400;
const LEAD_LENGTH = 40;

/** Whether what a replay gave counts as what was kept. */
export type Equal = (before: Data, after: Data) => boolean;

/** A replay is given stand-ins, and cannot make from them what was made from the credentials. */
export function equalityFor({ args = [], recording }: KeptCall): Equal {
  if (!recording.standIns) return sameData;
  let given: string | undefined;
  const wasGiven = (text: string): boolean =>
    (given ??= fingerprint([args, recording.calls.map(({ result }) => result)])).includes(text);
  return (before, after) => looselyMatches(before, after, wasGiven);
}

function shown(value: Data | undefined, from: number): Data | undefined {
  if (value === undefined || sizeOf(value, SHOWN_LENGTH) <= SHOWN_LENGTH) return value;
  const text = typeof value === "string" ? value : stringifyJson(value, { lenient: true });
  const part = text.slice(from, from + SHOWN_LENGTH).toWellFormed();
  return `${from > 0 ? "…" : ""}${part}${from + SHOWN_LENGTH < text.length ? "…" : ""}`;
}

/** Long texts are shown from just before the place where they part. */
export function differenceOf(
  kind: Difference["kind"],
  path: string,
  before: Data | undefined,
  after: Data | undefined,
): Difference {
  let shared = 0;
  if (typeof before === "string" && typeof after === "string") {
    while (shared < before.length && before[shared] === after[shared]) shared++;
  }
  const from = Math.max(0, shared - LEAD_LENGTH);
  return {
    kind,
    path: path.slice(0, SHOWN_LENGTH),
    ...(before !== undefined && { before: shown(before, from) }),
    ...(after !== undefined && { after: shown(after, from) }),
  };
}

/** The items or fields of a value, by what each adds to a path. */
function partsOf(value: Data): Map<string, Data> {
  if (isList(value)) return new Map(value.map((item, index) => [`[${index}]`, item]));
  const name = (key: Data): string => (typeof key === "string" ? key : fingerprint(key));
  return new Map(isDict(value) ? dictEntries(value).map(([key, at]) => [`.${name(key)}`, at]) : []);
}

/** The innermost places that differ. The order of a dict's keys is no difference. */
export function differencesIn(
  kind: Difference["kind"],
  root: string,
  values: [before: Data, after: Data],
  equal: Equal,
): Difference[] {
  const found: Difference[] = [];
  const visit = (path: string, before: Data | undefined, after: Data | undefined): void => {
    if (before === after || found.length >= MAX_DIFFERENCES) return;
    if (before !== undefined && after !== undefined) {
      if ((isList(before) && isList(after)) || (isDict(before) && isDict(after))) {
        const [was, is] = [partsOf(before), partsOf(after)];
        for (const step of new Set([...was.keys(), ...is.keys()])) {
          visit(path + step, was.get(step), is.get(step));
        }
        return;
      }
      if (equal(before, after)) return;
    }
    found.push(differenceOf(kind, path.replace(/^\./, ""), before, after));
  };
  visit(root, ...values);
  return found;
}

export interface Answer {
  status: number;
  response: KeptResponse;
}

function bodyDifferences(before: KeptResponse, after: KeptResponse, equal: Equal): Difference[] {
  if (before.body === after.body) return [];
  const [was, is] = [jsonOf(before), jsonOf(after)];
  const areJson = was !== undefined && is !== undefined;
  return differencesIn("body", "", areJson ? [was, is] : [before.body, after.body], equal);
}

export function answerDifferences(before: Answer, after: Answer, equal: Equal): Difference[] {
  return [
    ...differencesIn("status", "", [before.status, after.status], sameData),
    ...differencesIn("headers", "", [before.response.headers, after.response.headers], equal),
    ...bodyDifferences(before.response, after.response, equal),
  ];
}
