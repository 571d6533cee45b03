import type { Data } from "@/lib/kernel/data/data";
import { askHost, askHostWith } from "@/lib/engine/executor/task-execution";
import { typeError, typeName, unboxed, type Outcome, type Value } from "@/lib/engine/language";
import type { HostCall, HostCalls } from "./contract";
import { surroundings } from "./surroundings";

/** `askHost`, held to the calls that the server knows, and to the rules of an open transaction. */
export function ask<Name extends keyof HostCalls>(
  name: Name,
  args: HostCalls[Name] & Data,
  options?: Parameters<typeof askHost>[2],
): Outcome {
  const open = surroundings().transaction;
  if (!open) return askHost(name, args, options);
  open.admit({ name, args } as HostCall);
  return open.watch(askHost(name, args, options));
}

/** The same for `askHostWith`. */
export function askWith<Name extends keyof HostCalls>(
  name: Name,
  values: Value[],
  arrange: (data: Data[]) => HostCalls[Name] & Data,
  options?: Parameters<typeof askHost>[2],
): Outcome {
  const open = surroundings().transaction;
  if (!open) return askHostWith(name, values, arrange, options);
  const admitted = (data: Data[]): Data => {
    const args = arrange(data);
    open.admit({ name, args } as HostCall);
    return args;
  };
  return open.watch(askHostWith(name, values, admitted, options));
}

export function requireString(given: Value, what: string): string {
  const value = unboxed(given);
  if (typeof value === "string") return value;
  throw typeError(`${what} must be a string, not ${typeName(value)}`);
}
