import type { z } from "zod";
import type { Actor } from "@/lib/kernel/base/actor";
import type { Database } from "@/lib/kernel/db/database";
import {
  breakages,
  type Checked,
  type Checker,
  errorsIn,
  proposalFor,
  refuseErrors,
} from "./checker";
import type { HookList } from "../hooks";
import type * as inputs from "./inputs";
import { loadedVersions, pinsOf } from "./libraries";
import type { Need } from "./reach";
import { closureOf } from "../running/program";
import type { ScriptClass } from "../sandbox/contract";
import type { ScriptVersion } from "../types";
import type { Runner } from "../running/runner";
import type { Finding, ReferenceEntry, ScriptLanguage, TestResult, Validation } from "../schemas";
import type { ScriptStore } from "../store";
import type { Tester } from "./tester";

interface Dependencies {
  db: Database;
  store: ScriptStore;
  hooks: HookList;
  checker: Checker;
  tester: Tester;
  runner: Runner;
}

function describe(
  { findings, needs, outline, libraries }: Checked,
  more: Finding[] = [],
): Validation {
  const names = (kind: Need["kind"]): string[] =>
    needs
      .filter((need) => need.kind === kind)
      .map((need) => need.name)
      .sort();
  return {
    findings: [...findings, ...more],
    tools: names("tool"),
    connections: names("connection"),
    libraries: loadedVersions(pinsOf(libraries)),
    functions: outline.functions,
  };
}

/** What an editor asks about a source. Nothing here changes anything. */
export class Workbench {
  private readonly references = new Map<ScriptLanguage, ReferenceEntry[]>();

  constructor(private readonly parts: Dependencies) {}

  async validate(actor: Actor, input: z.output<typeof inputs.checkScript>): Promise<Validation> {
    const { db, store, hooks, checker } = this.parts;
    const script = await store.requireVisible(actor, input.id);
    const checked = await checker.check(proposalFor(actor, script, input), script);
    // A source that does not compile seems to define nothing, which is not worth a second error.
    if (errorsIn(checked.findings).length > 0) return describe(checked);
    return describe(checked, breakages(checked, await hooks.uses([script.id], db.prisma)));
  }

  async validateNew(actor: Actor, input: z.output<typeof inputs.checkSource>): Promise<Validation> {
    const proposal = { ...input, actor, pins: [], take: "all" as const };
    return describe(await this.parts.checker.check(proposal));
  }

  async test(actor: Actor, input: z.output<typeof inputs.checkScript>): Promise<TestResult[]> {
    const { store, checker, tester } = this.parts;
    const script = await store.requireVisible(actor, input.id);
    const proposal = proposalFor(actor, script, input);
    const compiled = await checker.compile(proposal);
    refuseErrors(compiled.findings);
    return (await tester.run(proposal, compiled)).results;
  }

  async classesOf(actor: Actor, version: ScriptVersion): Promise<ScriptClass[]> {
    const classes: ScriptClass[] = [];
    for (const each of [...closureOf(version.libraries), version]) {
      if (each.language !== "python") continue;
      classes.push(...(await this.parts.runner.analyze(each, actor)).classes);
    }
    return classes;
  }

  async reference(actor: Actor, language: ScriptLanguage): Promise<ReferenceEntry[]> {
    const entries =
      this.references.get(language) ?? (await this.parts.runner.reference(language, actor));
    this.references.set(language, entries);
    return entries;
  }
}
