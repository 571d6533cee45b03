import { z } from "zod";
import { PorticoError } from "@/lib/kernel/base/errors";
import type { Data } from "@/lib/kernel/data/data";
import { parseInput } from "@/lib/kernel/operations/parse-input";
import type { Step } from "@/lib/platform/step";
import { notExported, type OutputFile } from "@/lib/platform/tool";
import type { Authority } from "@/lib/scripts/projects/authority";
import type { OutputPreviews, Outputs, ScriptVersion } from "@/lib/scripts/types";
import { type OutputFormat, outputFormat } from "../schemas";
import { OutputAccess } from "./output-access";
import { attachable } from "./output-file";
import { type OutputStore, type StoredOutput, toOutputView } from "./output-store";
import { checkSize, render } from "./render";

const exportArguments = z.object({
  name: z
    .string()
    .regex(
      /^[\p{L}\p{N}_][\p{L}\p{N}_. -]{0,99}$/u,
      "Use up to 100 letters, digits, spaces, dots, hyphens or underscores",
    ),
  format: outputFormat,
});

async function withData(html: string, data: Data): Promise<Buffer> {
  // Loaded here, so that a replica that publishes no page holds no HTML parser.
  const { replaceData } = await import("./replace-data");
  return Buffer.from(replaceData(html, data));
}

async function storedPage(
  store: OutputStore,
  scriptId: string,
  name: string,
  check: (page: StoredOutput) => Promise<void>,
): Promise<string> {
  const page = await store.get(scriptId, name);
  await check(page);
  if (page.format !== "html") {
    throw new PorticoError("invalid_input", `The output "${name}" is ${page.format}, not html.`);
  }
  return new Response(store.content(page)).text();
}

function unstored(name: string, format: OutputFormat, content: Buffer): OutputFile {
  checkSize(content.length);
  return attachable({ name, format, size: content.length }, () => content);
}

/** For a draft or a test: checks and makes the files that a run would, and stores none. */
export function outputPreviews(store: OutputStore, authority: Authority): OutputPreviews {
  const access = new OutputAccess(store, authority);
  return {
    async export(name, rows, givenFormat) {
      const { format } = parseInput(exportArguments, { name, format: givenFormat });
      return unstored(name, format, await render(rows, format));
    },
    async publishData({ actor, scriptId }, name, data, page) {
      const html = page
        ? Buffer.from(await page.read()).toString()
        : await storedPage(store, scriptId, name, (stored) =>
            access.requireReadable(actor, stored),
          );
      return unstored(name, "html", await withData(html, data));
    },
  };
}

/** `platform.export` and `platform.publish_data` for one run. Each counts as a write. */
export function runOutputs(
  store: OutputStore,
  authority: Authority,
  runId: string,
  running: ScriptVersion,
): Outputs {
  const { scriptId } = running;

  async function save(
    name: string,
    format: OutputFormat,
    content: Buffer,
    step: Step | undefined,
  ): Promise<Data> {
    if (!step) throw new Error("A run's outputs go through its journal.");
    checkSize(content.length);
    await step.intend("step");
    const output = await store.add({ scriptId, runId, name, format, content });
    return step.commit(async (db) => {
      await store.complete(db, output);
      return toOutputView(output);
    });
  }

  return {
    async export(name, rows, givenFormat, step) {
      const { format } = parseInput(exportArguments, { name, format: givenFormat });
      return save(name, format, await render(rows, format), step);
    },
    async publishData(name, data, step) {
      parseInput(exportArguments, { name, format: "html" });
      const page = await storedPage(store, scriptId, name, (stored) =>
        new OutputAccess(store, authority).requireHandover(stored, running),
      );
      return save(name, "html", await withData(page, data), step);
    },
    async file(name, version) {
      const output = await store.ofRun(runId, name, version);
      if (!output) throw notExported(name);
      return attachable(output, () => store.content(output));
    },
  };
}
