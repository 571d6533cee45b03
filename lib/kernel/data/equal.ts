import type { Data } from "./data";
import { dictEntries, isDict, isList } from "./dict";
import { encodeData } from "./encoding";

/** Like `encodeData`, this takes ordinary objects that hold `Data` too. */
type Comparable = Data | object | undefined;

/** Text that two values share when they have the same types and contents, in any order of keys. */
export function fingerprint(value: Comparable): string {
  const data = value as Data | undefined;
  if (data === undefined) return "";
  if (isList(data)) return `[${data.map(fingerprint).join()}]`;
  if (!isDict(data)) return encodeData(data);
  const entries = dictEntries(data)
    .filter(([, item]) => item !== undefined)
    .map(([key, item]) => `${fingerprint(key)}:${fingerprint(item)}`);
  return `{${entries.sort().join()}}`;
}

export function sameData(left: Comparable, right: Comparable): boolean {
  return fingerprint(left) === fingerprint(right);
}
