import { PorticoError } from "@/lib/kernel/base/errors";
import { dictGet, isDict } from "@/lib/kernel/data/dict";
import { parseJson, toPlain } from "@/lib/kernel/data/json";
import type { Invoker } from "@/lib/kernel/operations/invoker";
import { parseInput } from "@/lib/kernel/operations/parse-input";
import { createScript, encodedRecording } from "@/lib/scripts/authoring/inputs";
import type { Wanted } from "@/lib/scripts/authoring/rehearsal";
import { keptWithTests } from "@/lib/scripts/keeping/generated-tests";
import { pathOf } from "@/lib/scripts/store";
import type { Recording } from "@/lib/scripts/types";
import { type Files, fromSegment, LOCK_FILE, RECORDING_FILE, SCRIPT_FILE } from "./layout";
import { type Format, type Manifest, manifestSchema, settingsIn, withSettings } from "./manifest";
import { type Lock, lockSchema } from "./seen";

export interface ScriptFiles extends Omit<Wanted, "current" | "uses" | "handlers"> {
  sourceFile: string;
  manifestFile: string;
  /** Absent when there is no such file, which leaves the script's settings as they are. */
  manifest?: Manifest;
}

export interface Folder {
  scripts: ScriptFiles[];
  /** The content of each trigger's own file that the folder has, by its name. */
  shared: Map<string, unknown>;
  /** Empty for a folder that no export wrote. */
  lock: Lock;
}

interface Readers {
  triggers: readonly Format[];
  /** Needed only to store the settings. */
  invoker?: Invoker;
}

/** Everything that is wrong with an import, each under its file's name. */
export class Problems {
  readonly lines: string[] = [];

  add(place: string, message: string): void {
    this.lines.push(`${place}: ${message}`);
  }

  /** Notes a refusal, where `check` would have thrown it. */
  async attempt<Result>(
    file: string,
    check: () => Result | Promise<Result>,
  ): Promise<Result | undefined> {
    try {
      return await check();
    } catch (error) {
      if (!(error instanceof PorticoError || error instanceof SyntaxError)) throw error;
      this.add(file, error.message);
      return undefined;
    }
  }
}

function parseManifest(text: string, { triggers, invoker }: Readers): Manifest {
  const exact = parseJson(text);
  const parsed = parseInput(manifestSchema(triggers), toPlain(exact));
  // Fields such as a schedule's arguments keep their big integers, `1.0` and key order.
  for (const trigger of withSettings(triggers)) {
    const settings = settingsIn(parsed, trigger);
    const given = isDict(exact) ? dictGet(exact, trigger.kind) : undefined;
    if (!settings || !isDict(given)) continue;
    for (const field of invoker?.table[`PUT ${trigger.settings.path}`]?.exactFields ?? []) {
      const value = dictGet(given, field);
      if (value !== undefined) Object.assign(settings, { [field]: value });
    }
  }
  return parsed;
}

function hasSource(stem: string, files: Files): boolean {
  return `scripts/${stem}.star` in files || `scripts/${stem}.py` in files;
}

async function recordingsOf(
  stem: string,
  source: string,
  files: Files,
  problems: Problems,
): Promise<Map<string, Recording>> {
  const recordings = new Map<string, Recording>();
  for (const [file, text] of Object.entries(files)) {
    const [, owner, id] = RECORDING_FILE.exec(file) ?? [];
    if (!owner || !id) continue;
    // Whoever renames a script's files is unlikely to think of its recordings.
    const isLeftBehind = !hasSource(owner, files) && source.includes(id) && !recordings.has(id);
    if (owner !== stem && !isLeftBehind) continue;
    const recording = await problems.attempt(file, () =>
      parseInput(encodedRecording, toPlain(parseJson(text))),
    );
    if (recording) recordings.set(id, recording);
  }
  return recordings;
}

/** Does to a source and its `recordings` what the upgrade did to the server's own. */
function upgradeTests(original: string, recordings: Map<string, Recording>): string {
  let source = original;
  for (const [id, recording] of recordings) {
    if (recording.standIns) continue;
    const kept = keptWithTests(id, recording, [source], source);
    if (kept.sources[0] === source) continue;
    source = kept.sources[0] ?? source;
    recordings.set(id, kept.recording);
  }
  return source;
}

async function parseScript(
  sourceFile: string,
  files: Files,
  readers: Readers,
  problems: Problems,
): Promise<ScriptFiles | undefined> {
  const [, project = "", name = "", extension] = SCRIPT_FILE.exec(sourceFile) ?? [];
  const stem = `${project}/${name}`;
  const script = await problems.attempt(sourceFile, () =>
    parseInput(createScript, {
      project: fromSegment(project),
      name: fromSegment(name),
      language: extension === "py" ? "python" : "starlark",
      source: files[sourceFile],
    }),
  );
  const manifestFile = `scripts/${stem}.json`;
  const text = files[manifestFile];
  const settings =
    text === undefined
      ? undefined
      : await problems.attempt(manifestFile, () => parseManifest(text, readers));
  const recordings = await recordingsOf(stem, script?.source ?? "", files, problems);
  if (!script) return undefined;
  // Only release 0.1.0 exported no lock file.
  const source = LOCK_FILE in files ? script.source : upgradeTests(script.source, recordings);
  return { ...script, source, sourceFile, manifestFile, manifest: settings, recordings };
}

function parseLock(text: string, problems: Problems): Lock {
  try {
    return lockSchema.parse(JSON.parse(text));
  } catch {
    problems.add(LOCK_FILE, "It is not as an export wrote it. Restore it, or export again.");
    return {};
  }
}

export async function parseFiles(
  files: Files,
  readers: Readers,
  problems: Problems,
): Promise<Folder> {
  const scripts = new Map<string, ScriptFiles>();
  for (const file of Object.keys(files).filter((each) => SCRIPT_FILE.test(each))) {
    if (file.endsWith(".json")) {
      if (!hasSource(file.slice("scripts/".length, -".json".length), files))
        problems.add(
          file,
          "There is no .star or .py file beside it. Rename or delete the two together.",
        );
      continue;
    }
    const script = await parseScript(file, files, readers, problems);
    const twin = script && scripts.get(pathOf(script));
    if (twin) problems.add(file, `${twin.sourceFile} is the same script. Keep one of them.`);
    else if (script) scripts.set(pathOf(script), script);
  }
  const shared = new Map<string, unknown>();
  for (const { file } of readers.triggers) {
    const text = file && files[file.name];
    if (!file || text === undefined) continue;
    const parse = (): unknown => parseInput(file.schema, toPlain(parseJson(text)));
    shared.set(file.name, await problems.attempt(file.name, parse));
  }
  return {
    scripts: [...scripts.values()],
    shared,
    lock: parseLock(files[LOCK_FILE] ?? "{}", problems),
  };
}
