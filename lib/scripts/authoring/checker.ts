import type { Actor } from "@/lib/kernel/base/actor";
import { invalidField, PorticoError } from "@/lib/kernel/base/errors";
import { findCredentials } from "./credentials";
import { defines, hasUsableSignature, kindOf, signatureOf } from "../running/entry-points";
import { describeUse, type Publication } from "../hooks";
import type { LibraryResolver, Loader } from "./libraries";
import type { Linked } from "../running/program";
import type { Need, ReachCheck } from "./reach";
import type { Runner } from "../running/runner";
import type { Outline } from "../sandbox/contract";
import type { Finding, ScriptFunction, ScriptLanguage } from "../schemas";
import type { Handlers, Recording, Script } from "../types";

/** A source that someone wants to save or run. */
export interface Proposal extends Loader {
  name: string;
  source: string;
  /** Recordings that come with the source, for its tests. */
  recordings?: ReadonlyMap<string, Recording>;
  /** The endpoint that comes with the source, or null for none. Default: the script's own. */
  handlers?: Handlers | null;
}

export interface Compiled extends Linked {
  outline: Outline;
  findings: Finding[];
}

export interface Checked extends Compiled {
  needs: Need[];
  /** What the current version reaches and this one would not. */
  lost: Need[];
  /** The functions of the current version. */
  replaced: readonly ScriptFunction[];
}

interface Edit {
  source?: string;
  language?: ScriptLanguage;
  update_libraries?: boolean;
  keep_libraries?: boolean;
  recordings?: Proposal["recordings"];
}

function newerToTake({ update_libraries, keep_libraries }: Edit): Proposal["take"] {
  if (update_libraries && keep_libraries) {
    throw invalidField("keep_libraries", "Either keep the libraries or update them");
  }
  return update_libraries ? "all" : keep_libraries ? "none" : "own";
}

/** An edit of a script's current version. */
export function proposalFor(actor: Actor, script: Script, edit: Edit): Proposal {
  const { version, name, project } = script;
  return {
    actor,
    name,
    project,
    scriptId: script.id,
    source: edit.source ?? version.source,
    language: edit.language ?? version.language,
    recordings: edit.recordings,
    pins: version.pins,
    take: newerToTake(edit),
  };
}

export function errorsIn(findings: readonly Finding[]): Finding[] {
  return findings.filter(({ severity }) => severity === "error");
}

export function describeFinding({ line, column, message }: Finding): string {
  return `line ${line}, column ${column}: ${message}`;
}

/** Refuses a source if any finding is an error, and gives each one's place. */
export function refuseErrors(findings: readonly Finding[]): void {
  const errors = errorsIn(findings);
  if (!errors[0]) return;
  const more = errors.length > 1 ? ` (and ${errors.length - 1} more)` : "";
  const message = `The source is refused at ${describeFinding(errors[0])}${more}`;
  const details = errors.map(({ severity: _, ...place }) => ({ field: "source", ...place }));
  throw new PorticoError("invalid_input", message, { details });
}

/** What a source would break, given what publishes its script. */
export function breakages(
  { outline, lost, replaced }: Checked,
  uses: readonly Publication[],
): Finding[] {
  if (!uses[0]) return [];
  const published = describeUse(uses[0]);
  const dropped = uses
    .filter((use) => !defines(outline.functions, use.function, use.takesRequest))
    .map((use) => ({
      line: outline.functions.find(({ name }) => name === use.function)?.line ?? 1,
      column: 1,
      message: `It must still define ${signatureOf(use.function, use.takesRequest)}, which ${describeUse(use)} calls.`,
    }));
  const uncallable = uses.flatMap((use) => {
    const [before, after] = [replaced, outline.functions].map((functions) =>
      functions.find(({ name }) => name === use.function),
    );
    const why = before && after && use.whyNotChanged?.(before, after);
    if (!why) return [];
    return { line: after.line, column: 1, message: `This would break ${describeUse(use)}. ${why}` };
  });
  const outOfReach = lost.map(({ kind, name, line, column }) => ({
    line,
    column,
    message: `With your roles, ${published} would lose the ${kind} ${name}. Have someone who can reach it save this version.`,
  }));
  return [...dropped, ...uncallable, ...outOfReach].map((each) => ({ severity: "error", ...each }));
}

function signatureWarnings({ functions }: Outline): Finding[] {
  return functions
    .filter((each) => !hasUsableSignature(each))
    .map(({ name, line }) => ({
      severity: "warning",
      line,
      column: 1,
      message: `Portico calls this as ${signatureOf(name)}, which its parameters do not allow.`,
    }));
}

/** Finds what is wrong with a source, without running it. */
export class Checker {
  constructor(
    private readonly runner: Runner,
    private readonly resolver: LibraryResolver,
    private readonly reach: ReachCheck,
  ) {}

  /** Only what it takes to run a source: that it compiles, and that its libraries can be loaded. */
  async compile(proposal: Proposal): Promise<Compiled> {
    const { name, language, source } = proposal;
    const { outline, findings } = await this.runner.analyze(proposal, proposal.actor);
    const {
      imports,
      libraries,
      findings: more,
    } = await this.resolver.resolve(outline.imports, proposal);
    return {
      name,
      language,
      source,
      libraries,
      outline: { ...outline, imports },
      findings: [...findings, ...more],
    };
  }

  async check(proposal: Proposal, script?: Script): Promise<Checked> {
    const { roles } = proposal.actor;
    const compiled = await this.compile(proposal);
    const needs = await this.reach.needs(compiled);
    const findings = [
      ...compiled.findings,
      ...findCredentials(proposal.source),
      ...signatureWarnings(compiled.outline),
      ...(await this.kindWarnings(proposal, compiled, script)),
      ...(await this.reach.warnings(needs, roles)),
    ].sort((a, b) => a.line - b.line || a.column - b.column);
    const lost = script ? await this.reach.lost(script.version, needs, roles) : [];
    return { ...compiled, findings, needs, lost, replaced: script?.version.functions ?? [] };
  }

  /** Asks the language itself, which alone knows its keywords and the modules that it reserves. */
  async whyNotImportable(name: string, actor: Actor): Promise<string | undefined> {
    const probe = { name, language: "python", source: `import ${name}` } as const;
    const { findings, outline } = await this.runner.analyze(probe, actor);
    if (errorsIn(findings).length > 0) {
      return `Python cannot import a library named ${name}. Use letters, digits and underscores, as in text_utils, with no keyword and no digit first.`;
    }
    if (outline.imports.length > 0) return undefined;
    return `${name} belongs to a built-in module, which an import gets in place of this library. Choose another name, such as my_${name}.`;
  }

  /** For a source that makes a library, or that turns one into a script. */
  private async kindWarnings(
    { name, actor }: Proposal,
    { outline, findings }: Compiled,
    script: Script | undefined,
  ): Promise<Finding[]> {
    const kind = kindOf(outline.functions);
    // A source that does not compile seems to define nothing.
    if (kind === (script?.kind ?? "script") || errorsIn(findings).length > 0) return [];
    const entry = outline.functions.find((each) => kindOf([each]) === "script");
    const warning = { severity: "warning", line: entry?.line ?? 1, column: 1 } as const;
    if (!entry) {
      const message = await this.whyNotImportable(name, actor);
      return message ? [{ ...warning, message }] : [];
    }
    const count = script ? await this.resolver.countLoaders(script.id) : 0;
    if (count === 0) return [];
    const loaders = count === 1 ? "1 script loads it" : `${count} scripts load it`;
    const message = `With ${signatureOf(entry.name)}, ${name} is no longer a library, and ${loaders}. No script can take this version.`;
    return [{ ...warning, message }];
  }
}
