import type { Data } from "@/lib/kernel/data/data";
import { askHost, askHostWith } from "@/lib/engine/executor/task-execution";
import { typeError, typeName, unboxed, type Outcome, type Value } from "@/lib/engine/language";
import type { HostCalls } from "./contract";

/** `askHost`, held to the calls that the server knows. */
export function ask<Name extends keyof HostCalls>(
  name: Name,
  args: HostCalls[Name] & Data,
  options?: Parameters<typeof askHost>[2],
): Outcome {
  return askHost(name, args, options);
}

/** The same for `askHostWith`. */
export function askWith<Name extends keyof HostCalls>(
  name: Name,
  values: Value[],
  arrange: (data: Data[]) => HostCalls[Name] & Data,
  options?: Parameters<typeof askHost>[2],
): Outcome {
  return askHostWith(name, values, arrange, options);
}

export function requireString(given: Value, what: string): string {
  const value = unboxed(given);
  if (typeof value === "string") return value;
  throw typeError(`${what} must be a string, not ${typeName(value)}`);
}
