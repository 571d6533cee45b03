import type { Actor } from "@/lib/kernel/base/actor";
import { labelled } from "@/lib/kernel/base/field-labels";
import type { Database } from "@/lib/kernel/db/database";
import { kindOf } from "../running/entry-points";
import { closureOf } from "../running/program";
import type { ImportSite } from "../sandbox/contract";
import type { Finding, LoadedLibrary, ScriptLanguage } from "../schemas";
import { pathOf, type ScriptStore } from "../store";
import type { Pin, Script, ScriptVersion } from "../types";
import { isVisible } from "../projects/visibility";

const MAX_LIBRARIES = 100;

export interface Loader {
  actor: Actor;
  project: string;
  language: ScriptLanguage;
  /** Absent for a script that does not exist yet. */
  scriptId?: string;
  /** Those of the version that the source was edited from. */
  pins: readonly Pin[];
  /** Which newer versions to take in place of the pinned ones. */
  take: "none" | "own" | "all";
  /** Scripts as they will be once an import has saved them, by `pathOf`. */
  pending?: ReadonlyMap<string, Script>;
}

interface Resolution {
  /** Each names a library: `from pkg import module` has become `pkg.module`. */
  imports: ImportSite[];
  libraries: ScriptVersion[];
  findings: Finding[];
}

class Unloadable extends Error {}

class Missing extends Unloadable {}

export function pinsOf(libraries: readonly ScriptVersion[]): Pin[] {
  return libraries.map(({ name, scriptId, number }) => ({ name, scriptId, version: number }));
}

export function loadedVersions(pins: readonly Pin[]): LoadedLibrary[] {
  return pins.map(({ name, scriptId, version }) => ({ name, script_id: scriptId, version }));
}

/** Changing an import to a library's new name keeps its pin. */
function pinOf(library: Script, written: string, { pins }: Loader): Pin | undefined {
  return (
    pins.find(({ name }) => name === written) ??
    pins.find(({ scriptId }) => scriptId === library.id)
  );
}

/**
 * Decides which version of each library a source gets. The source will run with the loader's roles,
 * so it never moves to someone else's code unless the loader asks for that.
 */
export class LibraryResolver {
  constructor(
    private readonly db: Database,
    private readonly store: ScriptStore,
  ) {}

  async resolve(written: readonly ImportSite[], loader: Loader): Promise<Resolution> {
    const imports: ImportSite[] = [];
    for (const site of await this.nameSubmodules(written, loader))
      if (!site.standard || (await this.hidesStandard(site.name, loader))) imports.push(site);
    const libraries = new Map<string, ScriptVersion>();
    const findings: Finding[] = [];
    for (const site of imports) {
      const report = (severity: Finding["severity"], message: string): void => {
        findings.push({ severity, line: site.line, column: site.column, message });
      };
      try {
        const version = libraries.get(site.name) ?? (await this.load(site.name, loader, report));
        libraries.set(site.name, version);
        for (const member of site.members) {
          if (site.guarded || version.outline.globals.includes(member)) continue;
          report("error", `Version ${version.number} of ${site.name} does not define ${member}.`);
        }
      } catch (error) {
        if (!(error instanceof Unloadable)) throw error;
        if (site.guarded && error instanceof Missing)
          report("warning", `${error.message} The script will run without it.`);
        else report("error", error.message);
      }
      if (Math.max(findings.length, closureOf([...libraries.values()]).length) > MAX_LIBRARIES) {
        report("error", `A script may load at most ${MAX_LIBRARIES} libraries.`);
        break;
      }
    }
    return { imports, libraries: [...libraries.values()], findings };
  }

  /** How many scripts load this one, whoever owns them. */
  countLoaders(scriptId: string): Promise<number> {
    return this.db.prisma.script.count({ where: { libraryIds: { has: scriptId } } });
  }

  /**
   * Whether a library takes the place of the standard module of its name. Someone else's does so only
   * for a source that loads it already, or sharing one named `enum` would put code in every script.
   */
  private async hidesStandard(name: string, loader: Loader): Promise<boolean> {
    if (loader.pins.some((pin) => pin.name === name)) return true;
    const library = await this.find(name, loader);
    if (library?.name !== name || library.id === loader.scriptId) return false;
    return (
      library.ownerId === loader.actor.userId && kindOf(library.version.functions) === "library"
    );
  }

  /** Python's `from pkg import x` takes a member of the library `pkg`, or else the library `pkg.x`. */
  private async nameSubmodules(
    written: readonly ImportSite[],
    loader: Loader,
  ): Promise<ImportSite[]> {
    if (loader.language !== "python") return [...written];
    const imports: ImportSite[] = [];
    for (const site of written) {
      const globals = (await this.find(site.name, loader))?.version.outline.globals ?? [];
      const members: string[] = [];
      for (const member of site.members) {
        const name = `${site.name}.${member}`;
        const isLibrary = !globals.includes(member) && (await this.find(name, loader));
        if (isLibrary) imports.push({ ...site, name, members: [], standard: undefined });
        else members.push(member);
      }
      if (members.length > 0 || site.members.length === 0) imports.push({ ...site, members });
    }
    return imports;
  }

  private async load(
    name: string,
    loader: Loader,
    report: (severity: "warning", message: string) => void,
  ): Promise<ScriptVersion> {
    const library = await this.findLoadable(name, loader);
    const version = await this.choose(library, name, loader);
    if (kindOf(version.functions) !== "library") {
      throw new Unloadable(`${name} defines main or handle, so it is a script and not a library.`);
    }
    if (closureOf([version]).some(({ scriptId }) => scriptId === loader.scriptId)) {
      throw new Unloadable(
        `${name} loads this script in turn, and libraries may not form a cycle.`,
      );
    }
    if (library.name !== name) {
      report("warning", `The library ${name} is now named ${library.name}. Load it by that name.`);
    }
    if (library.status !== "active") report("warning", `The library ${name} is ${library.status}.`);
    const pin = pinOf(library, name, loader);
    if (loader.take === "own" && pin && pin.version !== version.number) {
      report("warning", `${name} moves from version ${pin.version} to version ${version.number}.`);
    }
    const latest = library.version;
    if (library.kind !== "library") {
      report("warning", `${name} stays at version ${version.number}, since it is now a script.`);
    } else if (latest.number > version.number) {
      report(
        "warning",
        `${name} stays at version ${version.number}. ${latest.actor.email} saved version ${latest.number}: use ${labelled("update_libraries")} to take it.`,
      );
    }
    return { ...version, name };
  }

  /** A source stays with a library that was renamed, even if another has taken the name since. */
  private async find(written: string, { project, pending, pins }: Loader): Promise<Script | null> {
    const pin = pins.find((each) => each.name === written);
    const name = (pin && (await this.store.get(pin.scriptId)))?.name ?? written;
    const named = pending?.get(pathOf({ project, name })) ?? (await this.store.find(project, name));
    return named ?? this.store.findFormer(project, name);
  }

  private async findLoadable(name: string, loader: Loader): Promise<Script> {
    const { actor, project, scriptId } = loader;
    const library = await this.find(name, loader);
    if (!library || !(library.shared || isVisible(actor, library))) {
      throw new Missing(
        `There is no module named ${name}, and no library of that name in the project ${project} that is yours or shared.`,
      );
    }
    if (library.id === scriptId) throw new Unloadable("A script cannot load itself.");
    if (library.status === "disabled") throw new Unloadable(`The library ${name} is disabled.`);
    return library;
  }

  private async choose(library: Script, written: string, loader: Loader): Promise<ScriptVersion> {
    const { actor, take } = loader;
    const pin = pinOf(library, written, loader);
    if (!pin || take === "all") return library.version;
    if (pin.scriptId !== library.id) {
      throw new Unloadable(
        `The library ${written} that this source loaded was deleted. Save the source to load the one that has its name now.`,
      );
    }
    // A library that has become a script would otherwise block every save of its loaders.
    if (library.kind !== "library") return this.store.requireVersion(library, pin.version);
    if (take === "own" && library.version.actor.userId === actor.userId) return library.version;
    const own =
      take === "own" && library.version.number > pin.version
        ? await this.db.prisma.scriptVersion.findFirst({
            where: { scriptId: library.id, authorId: actor.userId, number: { gt: pin.version } },
            orderBy: { number: "desc" },
            select: { number: true },
          })
        : null;
    return this.store.requireVersion(library, own?.number ?? pin.version);
  }
}
