import { Sealer } from "@/lib/access/secrets/sealer";
import type { TriggerHost } from "@/lib/triggers/trigger";
import type { BindingStore } from "../binding-store";
import { historyOperations } from "./operations";
import { RequestLog } from "./request-log";
import { RequestReader } from "./request-reader";

export function wireHistory({ core, scripts }: TriggerHost, bindings: BindingStore) {
  const sealer = new Sealer(core.rootKey);
  const log = new RequestLog(core, sealer);
  core.sweeper.register("kept requests", (now) => log.sweep(now));
  core.lifecycle.onStop(() => log.writer.stop());
  scripts.addHooks({ deleting: (scriptId, tx) => log.forgetScript(scriptId, tx) });
  const reader = new RequestReader({ core, sealer, log, scripts, bindings });
  return { log, operations: historyOperations({ scripts, reader }) };
}
