// What an operation's audit row says beyond its input: what it changed, and for whom.
import { isDeepStrictEqual } from "node:util";
import type { Precondition } from "@/lib/kernel/db/precondition";
import type { AuditedView, Editable } from "./editable";

type Facts = Record<string, unknown>;

/** Those of a nested object are named as `tls.mode`. */
function flattened(fields: Facts, prefix = ""): [string, unknown][] {
  return Object.entries(fields).flatMap(([name, value]) =>
    value?.constructor === Object
      ? flattened(value as Facts, `${prefix}${name}.`)
      : [[prefix + name, value]],
  );
}

function differences(before: Facts, after: Facts): [name: string, from: unknown, to: unknown][] {
  return [...new Set([...Object.keys(before), ...Object.keys(after)])]
    .map((name): [string, unknown, unknown] => [name, before[name] ?? null, after[name] ?? null])
    .filter(([, from, to]) => !isDeepStrictEqual(from, to));
}

function changesBetween(before: AuditedView, after: AuditedView): Facts | undefined {
  const open = ({ fields }: AuditedView): Facts => Object.fromEntries(flattened(fields));
  const changes = [
    ...differences(open(before), open(after)).map(([name, from, to]) => [name, { from, to }]),
    ...differences(before.unshown ?? {}, after.unshown ?? {}).map(([name]) => [name, {}]),
  ];
  return changes.length > 0 ? (Object.fromEntries(changes) as Facts) : undefined;
}

/** Gathers them during one call. */
export class AuditNotes {
  readonly facts: Facts = {};
  private before: AuditedView | undefined;

  readonly note = (facts: Facts): void => void Object.assign(this.facts, facts);

  /** A write awaits its precondition under its lock, so what is read then is what it replaces. */
  watching(
    resource: Editable | undefined,
    key: unknown,
    precondition: Precondition | undefined,
  ): Precondition | undefined {
    if (!resource?.audited) return precondition;
    return async (tx) => {
      const view = await resource.load(tx, key);
      this.before = view === null ? undefined : resource.audited?.(view);
      this.note(this.before?.about ?? {});
      await precondition?.(tx);
    };
  }

  /** `after` is the resource as the answer shows it. */
  written(after: AuditedView | undefined): void {
    if (!after) return;
    this.note({ ...after.about, changes: this.before && changesBetween(this.before, after) });
  }
}
