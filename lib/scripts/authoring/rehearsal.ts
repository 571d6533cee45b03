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
import { pathOf, type ScriptStore } from "../store";
import { type Tester, testFailures, type TestRun } from "./tester";
import type { Handlers, Recording, Script } from "../types";
import { isVisible, NO_EDITORS } from "../projects/visibility";

/** A script as it should be. */
export interface Wanted {
  project: string;
  name: string;
  language: ScriptLanguage;
  source: string;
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
  /** How its tests went, if they were run. */
  tests?: TestRun;
}

interface Dependencies {
  store: ScriptStore;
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

/** Checks and tests several saves that depend on each other, and makes none of them. */
export class Rehearsal {
  constructor(private readonly parts: Dependencies) {}

  /** The answer is in the order to save in: each library before what loads it. */
  async run<Entry extends Wanted>(
    actor: Actor,
    entries: readonly Entry[],
  ): Promise<Rehearsed<Entry>[]> {
    const waiting = new Map(entries.map((entry) => [pathOf(entry), entry]));
    const pending = new Map<string, Script>();
    const ordered: Rehearsed<Entry>[] = [];

    const visit = async (path: string): Promise<void> => {
      const entry = waiting.get(path);
      if (!entry) return;
      waiting.delete(path);
      const current = await this.parts.store.find(entry.project, entry.name);
      const isSame = current !== null && (await this.isSame(entry, current));
      const { imports } = isSame
        ? current.version.outline
        : (await this.parts.runner.analyze(entry, actor)).outline;
      const loaded = imports
        .flatMap(({ name, members }) => [name, ...members.map((member) => `${name}.${member}`)])
        .map((name) => pathOf({ project: entry.project, name }));
      for (const library of loaded) await visit(library);

      const isBehind = loaded.some((library) => pending.has(library));
      // Saving someone else's unchanged script would give it this actor's roles, unasked.
      if (isSame && (!isBehind || current.version.actor.userId !== actor.userId)) {
        const findings = isBehind ? [keptPins(current)] : [];
        ordered.push({ entry, current, findings, functions: current.version.functions });
        return;
      }
      const change = isSame ? "library changed" : current ? "changed" : "new";
      ordered.push({
        entry,
        current,
        change,
        ...(await this.rehearse(actor, entry, current, pending)),
      });
    };

    for (const entry of entries) await visit(pathOf(entry));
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
  ): Promise<Pick<Rehearsed<Wanted>, "findings" | "functions" | "tests">> {
    const { checker, tester } = this.parts;
    if (current && !isVisible(actor, current)) {
      const message = `It belongs to someone else, so ${actor.email} cannot save it.`;
      return {
        findings: [{ severity: "error", line: 1, column: 1, message }],
        functions: current.version.functions,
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
    pending.set(pathOf(entry), savedAs(proposal, checked, current));
    return { findings, functions: checked.outline.functions, tests };
  }
}
