import { z } from "zod";
import { Download, operation, type OperationTable } from "@/lib/kernel/operations/operation";
import { pageOf, paging, toPage } from "@/lib/kernel/operations/schemas";
import type { Scripts } from "@/lib/scripts/types";
import { outputView } from "../schemas";
import { type OutputStore, toOutputView } from "./output-store";
import { OutputAccess } from "./output-access";
import { fileOf } from "./output-file";

export const DOWNLOAD_ROUTE = "GET /portal/scripts/{id}/outputs/{name}";

const permission = "scripts";
const id = z.string().max(200).describe("The script's id");
const name = z.string().max(200);
const version = z.coerce
  .number<number | string>()
  .int()
  .min(1)
  .max(2 ** 31 - 1)
  .optional();

export function outputOperations(scripts: Scripts, store: OutputStore) {
  return {
    "GET /portal/scripts/{id}/outputs": operation({
      summary: "List the newest version of each of a script's outputs",
      permission,
      input: z.strictObject({ id, ...paging }),
      output: pageOf(outputView),
      async run(input, actor) {
        await scripts.requireVisible(actor, input.id);
        const outputs = await store.newest(input.id, input.cursor, input.limit + 1);
        return toPage(outputs.map(toOutputView), input.limit, (last) => last.name);
      },
    }),
    "GET /portal/scripts/{id}/outputs/{name}/versions": operation({
      summary: "List an output's versions, newest first",
      permission,
      input: z.strictObject({ id, name, limit: paging.limit, cursor: version }),
      output: pageOf(outputView),
      async run(input, actor) {
        await scripts.requireVisible(actor, input.id);
        const outputs = await store.versions(input.id, input.name, input.cursor, input.limit + 1);
        return toPage(outputs.map(toOutputView), input.limit, (last) => String(last.version));
      },
    }),
    [DOWNLOAD_ROUTE]: operation({
      summary: "Download an output: the given version, or else the newest",
      permission,
      input: z.strictObject({ id, name, version }),
      output: z.instanceof(Download),
      async run(input, actor) {
        await scripts.requireVisible(actor, input.id);
        const output = await store.get(input.id, input.name, input.version);
        await new OutputAccess(store, scripts.authority).requireReadable(actor, output);
        const { filename, contentType } = fileOf(output);
        return new Download(filename, contentType, store.content(output));
      },
    }),
  } satisfies OperationTable;
}
