import fs from "node:fs";
import path from "node:path";
import { packageRoot } from "@/lib/kernel/base/paths";
import type { ApiCaller } from "./api-caller";
import { publish } from "./endpoints";

const read = (file: string) =>
  fs.readFileSync(path.join(packageRoot, "examples/orders-api", file), "utf8");

/** Its rounding rule is the one line `ROUNDING = decimal.ROUND_HALF_UP`. */
export const ORDERS_SOURCE = read("script.py");
export const ORDERS_BINDING = JSON.parse(read("binding.json"));

/** Publishes examples/orders-api at /endpoints/orders, with its table. `fields` are the binding's. */
export async function publishOrdersApi(portico: ApiCaller, fields = {}) {
  const api = await publish(portico, ORDERS_SOURCE, {
    ...ORDERS_BINDING,
    language: "python",
    ...fields,
  });
  const setUp = `def main():\n    platform.execute(${JSON.stringify(read("table.sql"))}, connection="local")\n`;
  const draft = await portico.ok("POST", `${api.api}/dry-run`, {
    source: setUp,
    allow_writes: true,
  });
  if (draft.error) throw new Error(`The orders table was not made: ${draft.error}`);
  return api;
}
