import { createHash } from "node:crypto";
import { PorticoError } from "@/lib/kernel/base/errors";
import type { Data } from "@/lib/kernel/data/data";
import { encodeData } from "@/lib/kernel/data/encoding";
import { piecesOf } from "@/lib/kernel/data/pieces";
import { inSlices, type Work } from "@/lib/kernel/data/slices";
import type { HostCallControl } from "@/lib/engine/executor/job";
import type { Step } from "@/lib/platform/step";
import type { HostCall } from "../sandbox/contract";
import type { CallJournal } from "../types";
import type { CallRecorder } from "./call-recorder";
import type { ScriptHost } from "./hosts";

type OutputCall = Extract<HostCall, { name: "export" | "publish_data" }>;

function* digestOf(value: Data): Work<string> {
  const hash = createHash("sha256");
  for (const piece of piecesOf(value, { cutsText: true })) {
    hash.update(encodeData(piece));
    yield;
  }
  return hash.digest("hex");
}

/** An output may be 100 MiB and is stored anyway, so a journal holds only its digest. */
export async function answerOutput(
  call: OutputCall,
  host: ScriptHost,
  recorder: CallRecorder,
  control: HostCallControl,
  journal: CallJournal | undefined,
): Promise<Data> {
  const { outputs } = host;
  if (!outputs) {
    const message = `platform.${call.name} works only in a run: a request or tool call answers with what its function returns.`;
    throw new PorticoError("forbidden", message);
  }
  const make = (step?: Step): Promise<Data> =>
    call.name === "export"
      ? outputs.export(...call.args, step)
      : outputs.publishData(...call.args, step);
  const [name, content, format = "html"] = call.args;
  if (!journal) return make().then((noted) => host.storedOutput?.(name) ?? noted);
  const args = { name, format, sha256: await inSlices(digestOf(content)) };
  const tool = call.name;
  return recorder.record(tool, args, control.signal, () =>
    journal.answer({ tool, args }, control, make),
  );
}
