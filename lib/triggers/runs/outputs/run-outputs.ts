import { z } from "zod";
import { PorticoError } from "@/lib/kernel/base/errors";
import type { Data } from "@/lib/kernel/data/data";
import { parseInput } from "@/lib/kernel/operations/parse-input";
import type { Outputs } from "@/lib/scripts/types";
import { type OutputFormat, outputFormat } from "../schemas";
import { type OutputStore, toOutputView } from "./output-store";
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

/** Checks a draft's or a test's export as a run would, and gives its size in bytes. */
export async function measureExport(name: string, rows: Data, format: string): Promise<number> {
  const { length } = await render(rows, parseInput(exportArguments, { name, format }).format);
  checkSize(length);
  return length;
}

/** `platform.export` and `platform.publish_data` for one run. Each counts as a write. */
export function runOutputs(
  store: OutputStore,
  { id: runId, scriptId }: { id: string; scriptId: string },
  beforeWrite: () => Promise<void>,
): Outputs {
  async function save(name: string, format: OutputFormat, content: Buffer): Promise<Data> {
    checkSize(content.length);
    await beforeWrite();
    return toOutputView(await store.add({ scriptId, runId, name, format, content }));
  }

  return {
    async export(name, rows, givenFormat) {
      const { format } = parseInput(exportArguments, { name, format: givenFormat });
      return save(name, format, await render(rows, format));
    },
    async publishData(name, data) {
      parseInput(exportArguments, { name, format: "html" });
      const page = await store.get(scriptId, name);
      if (page.format !== "html") {
        throw new PorticoError(
          "invalid_input",
          `The output "${name}" is ${page.format}, not html.`,
        );
      }
      const html = await new Response(store.content(page)).text();
      // Loaded here, so that a replica that publishes no page holds no HTML parser.
      const { replaceData } = await import("./replace-data");
      return save(name, "html", Buffer.from(replaceData(html, data)));
    },
  };
}
