import { PorticoError } from "@/lib/kernel/base/errors";
import type { Gate } from "@/lib/platform/gate";
import { builtIn, type BuiltInTool } from "@/lib/platform/tool";
import { proseWithStandIns } from "@/lib/scripts/activity/evidence";
import { MAX_SOURCE_BYTES } from "@/lib/scripts/authoring/inputs";
import { scriptLanguage } from "@/lib/scripts/schemas";
import type { Scripts } from "@/lib/scripts/types";
import { jsonResult, textResult } from "../core/results";
import { fromGateTool, type PortalTool } from "../portal-tool";

const TIMEOUT_SECONDS = 30;

export function executeScript(scripts: Scripts, gate: Gate): PortalTool {
  const tool: BuiltInTool = {
    ...builtIn("execute_script"),
    description:
      "Run a piece of Starlark or Python once, as you, and save nothing. Returns what it gives " +
      "platform.result, or else its last expression, or else what it prints. It has no files or " +
      "network, but may use platform.query, platform.http and the rest; print(help('platform')) " +
      `lists them. It may change data, and is stopped after ${TIMEOUT_SECONDS} s.`,
    inputSchema: {
      type: "object",
      properties: {
        code: { type: "string", description: "The source, run from its first line to its last" },
        language: { type: "string", enum: scriptLanguage.options, default: "starlark" },
      },
      required: ["code"],
    },
    readOnly: false,
    prepare(args, { actor, sessionId, signal }) {
      const source = args.code as string;
      if (Buffer.byteLength(source) > MAX_SOURCE_BYTES) {
        throw new PorticoError("too_large", "code may be at most 256 KiB.");
      }
      const language = scriptLanguage.default("starlark").parse(args.language);
      const request = {
        source,
        language,
        actor,
        sessionId,
        signal,
        timeoutMs: TIMEOUT_SECONDS * 1000,
      };
      return {
        mutates: true,
        audit: { language, characters: source.length },
        async run() {
          const outcome = await scripts.runSource(request);
          if (outcome.status === "succeeded")
            return outcome.result ?? outcome.log.replace(/\n$/, "");
          // The code is the caller's own, and so is its traceback. But the audit log keeps that.
          const told = outcome.error.traceback || outcome.error.message;
          throw new PorticoError(
            "invalid_input",
            proseWithStandIns(told, outcome.recording, source),
          );
        },
      };
    },
  };
  return fromGateTool(tool, gate, (answer) =>
    typeof answer === "string" ? textResult(answer) : jsonResult(answer),
  );
}
