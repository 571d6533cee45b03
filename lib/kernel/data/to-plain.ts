import { type Data, WholeFloat } from "./data";
import { ExactDecimal } from "./decimal";
import { dictEntries, isDict, isList } from "./dict";
import { convertInPieces } from "./pieces";
import type { Work } from "./slices";
import { keyText } from "./stringify-json";

/** The value as `JSON.parse` would have given it, for validators. Long numbers lose digits. */
export function toPlain(data: Data): unknown {
  if (typeof data === "bigint") return Number(data);
  if (data instanceof WholeFloat) return data.value;
  if (data instanceof ExactDecimal) return data.float;
  if (isList(data)) return data.map(toPlain);
  if (!isDict(data)) return data;
  return Object.fromEntries(
    dictEntries(data).map(([key, value]) => [keyText(key, true), toPlain(value)]),
  );
}

/** `toPlain`, for a value that may be large. */
export function makingPlain(data: Data): Work<unknown> {
  return convertInPieces(data, toPlain, (key) => keyText(key, true));
}
