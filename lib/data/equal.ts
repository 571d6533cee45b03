import { type Data, WholeFloat } from "./data";
import { dictEntries, isDict, isList } from "./dict";
import { encodeData } from "./encoding";

/** Whether two values have the same types and contents. The order of a dict's keys does not count. */
export function sameData(left: Data | undefined, right: Data | undefined): boolean {
  if (isList(left) && isList(right)) {
    return left.length === right.length && left.every((item, at) => sameData(item, right[at]));
  }
  if (isDict(left) && isDict(right)) {
    const others = new Map(dictEntries(right).map(([key, item]) => [encodeData(key), item]));
    const entries = dictEntries(left);
    if (entries.length !== others.size) return false;
    return entries.every(([key, item]) => sameData(item, others.get(encodeData(key))));
  }
  if (left instanceof Uint8Array && right instanceof Uint8Array) {
    return Buffer.compare(left, right) === 0;
  }
  if (left instanceof WholeFloat && right instanceof WholeFloat) return left.value === right.value;
  return left === right || Object.is(left, right);
}
