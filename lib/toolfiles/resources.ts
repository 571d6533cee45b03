import { isUtf8 } from "node:buffer";
import fs from "node:fs";
import path from "node:path";
import type { ReadResourceResult } from "@modelcontextprotocol/server";
import { lookup } from "mrmime";
import { z } from "zod";
import { PorticoError } from "@/lib/kernel/base/errors";
import { contentsFrom } from "@/lib/triggers/mcp/core/content-results";
import type { Resource, ResourceTemplate, Source } from "@/lib/triggers/mcp/core/entries";
import type { Loadable } from "./loading";
import { readToml } from "./metadata";
import { fileWithin, listFiles, readTextWithin } from "./read-files";
import { answerValue } from "./results";
import type { Answered, FileRunner } from "./runner";

const MAX_RESOURCE_BYTES = 10 * 1024 * 1024;
const VARIABLE = /\{[^{}/]+\}/;

const metadata = z.object({
  name: z.string().optional(),
  description: z.string().optional(),
  mimeType: z.string().optional(),
});

/** Reads a file as it is now. Where it leads is checked again, since a link may have changed. */
export async function readResourceFile(
  folder: string,
  file: string,
  uri: string,
  mimeType: string | undefined,
): Promise<ReadResourceResult> {
  const real = fileWithin(folder, file);
  if (!real) throw new PorticoError("not_found", `There is no ${uri}.`);
  if ((await fs.promises.stat(real)).size > MAX_RESOURCE_BYTES) {
    throw new PorticoError("too_large", `${uri} is larger than 10 MiB.`);
  }
  const bytes = await fs.promises.readFile(real);
  return contentsFrom(uri, isUtf8(bytes) ? bytes.toString() : bytes, mimeType);
}

function describe(
  folder: string,
  file: string,
  uri: string,
): z.output<typeof metadata> & { name: string } {
  const { dir, name: stem } = path.parse(file);
  const sibling = path.join(dir, `_${stem}.toml`);
  return { name: uri, ...(fs.existsSync(sibling) && readToml(folder, sibling, metadata)) };
}

async function loadStatic(folder: string, file: string, plainUri: string): Promise<Source> {
  if (!fileWithin(folder, file)) throw new Error(`${file}: not a file inside ${folder}`);
  const fields = describe(folder, file, plainUri);
  // A space is not valid in a URI, and a strict client refuses the whole list over one.
  const uri = encodeURI(plainUri);
  const mimeType = fields.mimeType ?? lookup(file);
  const read = (): Promise<ReadResourceResult> => readResourceFile(folder, file, uri, mimeType);
  return { resources: [{ ...fields, uri, mimeType, read } satisfies Resource] };
}

/** A script is likely to join a variable to a folder, so none may lead out of one. */
export function refuseClimbing(uri: string, variables: Record<string, string>): void {
  const climbs = (value: string): boolean => /^[/\\]|(^|[/\\])\.\.([/\\]|$)|\0/.test(value);
  if (Object.values(variables).some(climbs))
    throw new PorticoError("not_found", `There is no ${uri}.`);
}

export async function scriptContents(
  uri: string,
  answer: Answered,
  mimeType: string | undefined,
): Promise<ReadResourceResult> {
  return contentsFrom(uri, await answerValue(answer), mimeType);
}

async function loadTemplate(
  folder: string,
  file: string,
  plainTemplate: string,
  runner: FileRunner,
): Promise<Source> {
  const fields = describe(folder, file, plainTemplate);
  const uriTemplate = plainTemplate.replace(/\{[^{}]+\}|[^{}]+/g, (part) =>
    VARIABLE.test(part) ? part : encodeURI(part),
  );
  const code = runner.prepare(file, readTextWithin(folder, file), folder);
  await runner.inspect(code, { task: "check" });
  const template: ResourceTemplate = {
    ...fields,
    uriTemplate,
    async read(uri, variables, request) {
      refuseClimbing(uri, variables);
      const params = { ...variables, __uri: uri };
      const answer = await runner.call(code, { task: "script", params }, request);
      return scriptContents(uri, answer, fields.mimeType);
    },
  };
  return { resourceTemplates: [template] };
}

/** A file's first folder is its URI's scheme, and the rest of its path follows `://`. */
export function findResources(folder: string, runner: FileRunner): Loadable[] {
  return listFiles(folder, { recursive: true }).flatMap((relative): Loadable[] => {
    if (!relative.includes("/") || path.basename(relative).startsWith("_")) return [];
    const file = path.join(folder, relative);
    const uri = relative.replace("/", "://");
    if (!VARIABLE.test(relative)) return [{ file, load: () => loadStatic(folder, file, uri) }];
    if (!relative.endsWith(".py")) return [];
    return [{ file, load: () => loadTemplate(folder, file, uri.slice(0, -".py".length), runner) }];
  });
}
