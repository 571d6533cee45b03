import { PorticoError } from "@/lib/kernel/base/errors";
import { type DataDict, dictEntries } from "@/lib/kernel/data/dict";

/** What `platform.enqueue` needs to know of one of a script's functions. */
export interface Signature {
  name: string;
  parameters: readonly { name: string; kind: string; required: boolean }[];
}

export function whyNotCallable(
  { name, parameters }: Signature,
  args: DataDict,
): string | undefined {
  // `main` takes no arguments, and reads them from `run.params`.
  const given = name === "main" ? [] : dictEntries(args).map(([key]) => key);
  if (given.some((key) => typeof key !== "string")) return "The keys of args must be strings.";
  const named = parameters.filter(({ kind }) => kind !== "args" && kind !== "kwargs");
  const takesAny = parameters.some(({ kind }) => kind === "kwargs");
  const unknown = given.find((key) => !takesAny && !named.some((each) => each.name === key));
  if (unknown !== undefined) return `${name}() has no parameter ${JSON.stringify(unknown)}.`;
  const missing = named.find((each) => each.required && !given.includes(each.name));
  return missing && `${name}() needs "${missing.name}" in args.`;
}

/** Refuses now, while the caller can still hear of it, a run that could only fail later. */
export function requireEnqueueable(
  functions: readonly Signature[],
  name: string,
  args: DataDict,
): void {
  const signature = functions.findLast((each) => each.name === name);
  const refusal = signature
    ? whyNotCallable(signature, args)
    : `This script defines no function ${JSON.stringify(name)} to enqueue.`;
  if (refusal) throw new PorticoError("invalid_input", refusal);
}
