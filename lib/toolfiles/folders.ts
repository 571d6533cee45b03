import { setTimeout as delay } from "node:timers/promises";
import { messageOf } from "@/lib/kernel/base/errors";
import type { Source } from "@/lib/triggers/mcp/core/entries";
import type { Logger } from "@/lib/kernel/telemetry/logger";
import { toolSource, writeScript } from "./built-ins";
import type { Loadable } from "./loading";
import { findPrompts } from "./prompts";
import { findResources } from "./resources";
import type { FileRunner } from "./runner";
import { findTools } from "./tools";
import { watchFolders } from "./watch";

/** How long the files that have loaded wait for those that have not. */
const PATIENCE_MS = 5_000;

export interface FolderPaths {
  tools?: string;
  resources?: string;
  prompts?: string;
}

interface FolderOptions {
  paths: FolderPaths;
  libraryFolders: readonly string[];
  runner: FileRunner;
  log: Logger;
  /** Whether one of the server's own tools has this name. */
  isReserved(name: string): boolean;
  /** Given everything on offer, at the start and after each reload. */
  publish(source: Source): void;
}

const FINDERS = { tools: findTools, resources: findResources, prompts: findPrompts };

/** Serves what is in the folders, and follows their changes. */
export class ToolFolders {
  private loaded = new Map<string, Source | undefined>();
  private stopWatching: (() => Promise<void>) | undefined;
  private onPublished: (() => void) | undefined;
  private stopped = false;

  constructor(private readonly options: FolderOptions) {}

  async start(): Promise<void> {
    const { paths, libraryFolders, log } = this.options;
    const given = (...folders: (string | undefined)[]): string[] =>
      folders.flatMap((it) => it ?? []);
    const watched = {
      code: given(paths.tools, ...libraryFolders),
      content: given(paths.resources, paths.prompts),
    };
    this.stopWatching = await watchFolders(watched, () => void this.reload(), log);
    // A change may overtake the first load, and the start must not end with nothing on offer.
    await new Promise<void>((resolve) => {
      this.onPublished = resolve;
      void this.reload();
    });
  }

  async stop(): Promise<void> {
    this.stopped = true;
    await this.stopWatching?.();
  }

  /** Never rejects: a broken file is logged and left out, and the others are served. */
  async reload(): Promise<void> {
    const files = this.find();
    // A file that is slow to load serves what it did before, until it has loaded.
    const loaded = new Map(files.map(({ file }) => [file, this.loaded.get(file)]));
    this.loaded = loaded;
    const isCurrent = (): boolean => this.loaded === loaded && !this.stopped;
    let published = false;
    const loads = files.map(async ({ file, load }) => {
      const source = await load().catch((error: unknown) => {
        if (isCurrent()) this.options.log.error(`Refused ${messageOf(error)}`);
        return undefined;
      });
      loaded.set(file, source);
      if (published && isCurrent()) this.publish();
    });
    await Promise.race([Promise.all(loads), this.patience()]);
    published = true;
    if (isCurrent()) this.publish();
  }

  /** Counted from when files can load, or a busy machine would list only some of its tools. */
  private async patience(): Promise<void> {
    await this.options.runner.prepareToInspect();
    await delay(PATIENCE_MS, undefined, { ref: false });
  }

  private find(): Loadable[] {
    const { paths, runner, log } = this.options;
    return Object.entries(FINDERS).flatMap(([kind, find]) => {
      const folder = paths[kind as keyof FolderPaths];
      try {
        return folder ? find(folder, runner) : [];
      } catch (error) {
        log.error(`Cannot read ${folder}: ${messageOf(error)}`);
        return [];
      }
    });
  }

  /** The first file to offer a name keeps it. */
  private distinct<Entry>(
    entriesOf: (source: Source) => readonly Entry[] | undefined,
    nameOf: (entry: Entry) => string,
    isReserved?: (name: string) => boolean,
  ): Entry[] {
    const owners = new Map<string, string>();
    return [...this.loaded].flatMap(([file, source = {}]) =>
      (entriesOf(source) ?? []).filter((entry) => {
        const name = nameOf(entry);
        const owner = isReserved?.(name) ? "a built-in tool" : owners.get(name);
        if (owner) this.options.log.error(`Refused ${file}: the name ${name} is taken by ${owner}`);
        else owners.set(name, file);
        return !owner;
      }),
    );
  }

  private publish(): void {
    const { paths, publish, isReserved } = this.options;
    const byName = ({ name }: { name: string }): string => name;
    const templates = this.distinct(
      (it) => it.resourceTemplates,
      (it) => it.uriTemplate,
    );
    publish({
      tools: this.distinct((it) => it.tools, byName, isReserved),
      resources: this.distinct(
        (it) => it.resources,
        (it) => it.uri,
      ),
      resourceTemplates: [...(paths.tools ? [toolSource(paths.tools)] : []), ...templates],
      prompts: [...this.distinct((it) => it.prompts, byName), writeScript],
    });
    this.onPublished?.();
  }
}
