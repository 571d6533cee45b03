import type { Actor } from "@/lib/kernel/base/actor";
import { sameData } from "@/lib/kernel/data/equal";
import {
  breakages,
  type Checked,
  type Checker,
  errorsIn,
  type Proposal,
  proposalFor,
} from "./checker";
import { kindOf } from "../running/entry-points";
import type { Publication } from "../hooks";
import { keptRecording, wholeSource } from "../keeping/kept-recording";
import { pinsOf } from "./libraries";
import { programOf } from "../running/program";
import type { Recordings } from "./recordings";
import type { Runner } from "../running/runner";
import type { Finding, ScriptFunction, ScriptLanguage } from "../schemas";
import { pathOf } from "../store";
import { type Tester, testFailures, type TestRun } from "./tester";
import type { Handlers, Recording, Script, ScriptVersion } from "../types";
import { isVisible, NO_EDITORS } from "../projects/visibility";

/** A script as it should be. */
export interface Wanted {
  project: string;
  name: string;
  language: ScriptLanguage;
  source: string;
  /** The script that it is a version of, under the name that it will have. Null for a new one. */
  current: Script | null;
  /** Other names by which scripts load it. */
  formerNames?: readonly string[];
  recordings: ReadonlyMap<string, Recording>;
  /** What will publish it afterwards. */
  uses: readonly Publication[];
  /** Its endpoint afterwards, whose schemas its tests are held to. */
  handlers: Handlers | null;
}

export interface Rehearsed<Entry extends Wanted> {
  entry: Entry;
  current: Script | null;
  /** Why it needs a new version, if it does. */
  change?: "new" | "changed" | "library changed";
  findings: Finding[];
  functions: readonly ScriptFunction[];
  libraries: readonly ScriptVersion[];
  /** How its tests went, if they were run. */
  tests?: TestRun;
}

interface Dependencies {
  runner: Runner;
  checker: Checker;
  tester: Tester;
  recordings: Recordings;
}

/** Editors and git change these freely, and they mean nothing to a script. */
export function plainSource(source: string): string {
  return source
    .replace(/^\ufeff/, "")
    .replaceAll("\r\n", "\n")
    .trimEnd();
}

function keptPins({ version }: Script): Finding {
  const message = `It keeps the library versions that it has, since ${version.actor.email} saved it. They can take the new ones with update_libraries.`;
  return { severity: "warning", line: 1, column: 1, message };
}

/** The script that a save would make, for those that load it to be checked against. */
function savedAs(proposal: Proposal, checked: Checked, current: Script | null): Script {
  const { actor, name, project } = proposal;
  const { language, source, outline, libraries } = checked;
  const id = current?.id ?? pathOf(proposal);
  const version = {
    scriptId: id,
    name,
    language,
    source,
    outline,
    libraries,
    actor,
    byEditor: false,
    number: (current?.version.number ?? 0) + 1,
    functions: outline.functions,
    pins: pinsOf(libraries),
    program: { content: programOf(checked) },
  };
  const fresh = {
    id,
    name,
    formerNames: [],
    project,
    description: "",
    shared: false,
    ownerId: actor.userId,
    editors: NO_EDITORS,
  };
  return { ...(current ?? fresh), status: "active", kind: kindOf(outline.functions), version };
}

function namesOf({ name, formerNames = [] }: Wanted): string[] {
  return [name, ...formerNames];
}

/** A script's own name wins over another's former one. */
function entriesByPath<Entry extends Wanted>(entries: readonly Entry[]): Map<string, Entry> {
  const former = entries.flatMap((entry) =>
    namesOf(entry).map((name) => [pathOf({ project: entry.project, name }), entry] as const),
  );
  return new Map([...former, ...entries.map((entry) => [pathOf(entry), entry] as const)]);
}

/** Checks and tests several saves that depend on each other, and makes none of them. */
export class Rehearsal {
  constructor(private readonly parts: Dependencies) {}

  /** The answer is in the order to save in: each library before what loads it. */
  async run<Entry extends Wanted>(
    actor: Actor,
    entries: readonly Entry[],
  ): Promise<Rehearsed<Entry>[]> {
    const byPath = entriesByPath(entries);
    const waiting = new Set(entries);
    const saved = new Set<Entry | undefined>();
    const pending = new Map<string, Script>();
    const ordered: Rehearsed<Entry>[] = [];

    /** Lets the scripts that follow load it, by each of its names. */
    const offer = (entry: Entry, script: Script): void => {
      for (const name of namesOf(entry)) {
        const path = pathOf({ project: entry.project, name });
        if (byPath.get(path) === entry) pending.set(path, script);
      }
    };

    const visit = async (entry: Entry | undefined): Promise<void> => {
      if (!entry || !waiting.delete(entry)) return;
      const { current } = entry;
      if (current) offer(entry, current);
      const isSame = current !== null && (await this.isSame(entry, current));
      const { imports } = isSame
        ? current.version.outline
        : (await this.parts.runner.analyze(entry, actor)).outline;
      const loaded = imports
        .flatMap(({ name, members }) => [name, ...members.map((member) => `${name}.${member}`)])
        .map((name) => byPath.get(pathOf({ project: entry.project, name })));
      for (const library of loaded) await visit(library);

      const isBehind = loaded.some((library) => saved.has(library));
      // Saving someone else's unchanged script would give it this actor's roles, unasked.
      if (isSame && (!isBehind || current.version.actor.userId !== actor.userId)) {
        const findings = isBehind ? [keptPins(current)] : [];
        const { functions, libraries } = current.version;
        ordered.push({ entry, current, findings, functions, libraries });
        return;
      }
      const change = isSame ? "library changed" : current ? "changed" : "new";
      const { script, ...outcome } = await this.rehearse(actor, entry, current, pending);
      const { functions, libraries } = script.version;
      offer(entry, script);
      saved.add(entry);
      ordered.push({ entry, current, change, functions, libraries, ...outcome });
    };

    for (const entry of entries) await visit(entry);
    return ordered;
  }

  private async isSame(entry: Wanted, current: Script): Promise<boolean> {
    const { language, source } = current.version;
    if (entry.language !== language || plainSource(entry.source) !== plainSource(source))
      return false;
    const stored = await this.parts.recordings.namedBy(current);
    return [...stored].every(([id, kept]) => {
      const given = entry.recordings.get(id);
      return !given || sameData(keptRecording(given, wholeSource(current.version)), kept);
    });
  }

  private async rehearse(
    actor: Actor,
    entry: Wanted,
    current: Script | null,
    pending: Map<string, Script>,
  ): Promise<Pick<Rehearsed<Wanted>, "findings" | "tests"> & { script: Script }> {
    const { checker, tester } = this.parts;
    if (current && !isVisible(actor, current)) {
      const message = `It belongs to someone else, so ${actor.email} cannot save it.`;
      return {
        findings: [{ severity: "error", line: 1, column: 1, message }],
        script: current,
      };
    }
    const proposal: Proposal = current
      ? { ...proposalFor(actor, current, entry), handlers: entry.handlers, pending }
      : { ...entry, actor, pins: [], take: "all", pending };
    const checked = await checker.check(proposal, current ?? undefined);
    const findings = [...checked.findings];
    if (errorsIn(findings).length === 0) findings.push(...breakages(checked, entry.uses));
    const tests = errorsIn(findings).length === 0 ? await tester.run(proposal, checked) : undefined;
    findings.push(...testFailures(tests?.results ?? []));
    return { findings, tests, script: savedAs(proposal, checked, current) };
  }
}
