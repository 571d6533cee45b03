import type { Actor } from "@/lib/kernel/base/actor";
import { PorticoError } from "@/lib/kernel/base/errors";
import { findCredentials } from "./credentials";
import { defines, hasUsableSignature, signatureOf } from "../running/entry-points";
import { describeUse, type Publication } from "../hooks";
import type { LibraryResolver, Loader } from "./libraries";
import type { Linked } from "../running/program";
import type { Need, ReachCheck } from "./reach";
import type { Runner } from "../running/runner";
import type { Outline } from "../sandbox/contract";
import type { Finding, ScriptLanguage } from "../schemas";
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
}

interface Edit {
  source?: string;
  language?: ScriptLanguage;
  update_libraries?: boolean;
  recordings?: Proposal["recordings"];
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
    take: edit.update_libraries ? "all" : "own",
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
export function breakages({ outline, lost }: Checked, uses: readonly Publication[]): Finding[] {
  if (!uses[0]) return [];
  const published = describeUse(uses[0]);
  const dropped = uses
    .filter((use) => !defines(outline.functions, use.function, use.takesRequest))
    .map((use) => ({
      line: outline.functions.find(({ name }) => name === use.function)?.line ?? 1,
      column: 1,
      message: `It must still define ${signatureOf(use.function, use.takesRequest)}, which ${describeUse(use)} calls.`,
    }));
  const outOfReach = lost.map(({ kind, name, line, column }) => ({
    line,
    column,
    message: `With your roles, ${published} would lose the ${kind} ${name}. Have someone who can reach it save this version.`,
  }));
  return [...dropped, ...outOfReach].map((each) => ({ severity: "error", ...each }));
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
      ...(await this.reach.warnings(needs, roles)),
    ].sort((a, b) => a.line - b.line || a.column - b.column);
    const lost = script ? await this.reach.lost(script.version, needs, roles) : [];
    return { ...compiled, findings, needs, lost };
  }
}
