// What a version can reach, as far as its source tells. This guards the version's author, who has
// no reason to hide a call. So it is enough to notice every call that is not written out plainly.
import { CONNECTION_POSITIONS } from "@/lib/platform/declarations";
import { KV_INCREMENT, KV_SET } from "@/lib/platform/declarations/kv";
import { wholeSource } from "../keeping/kept-recording";
import { closureOf } from "../running/program";
import type { ScriptVersion } from "../types";

export interface Footprint {
  tools: string[];
  /** `null` is the default SQL connection. */
  connections: (string | null)[];
  /** It may call tools that are not listed, as through `query = platform.query`. */
  hasOtherTools: boolean;
  /** Its arguments may choose the tool, as in `platform.call(run.params["tool"])`. */
  choosesTools: boolean;
  /** It may use connections that are not listed, as through a name in a variable. */
  hasOtherConnections: boolean;
  /** Whether it may leave, or pick up, values that outlast its version. */
  state: { writes: boolean; reads: boolean };
  pages: { writes: boolean; reads: boolean };
}

const PLAIN_USES =
  /\bplatform\.(?:call\(\s*["']\w+["']\s*[,)]|(?!call\b)[\w.]+\()|^import platform\r?$|^[ \t]*#.*/gm;

const known = new WeakMap<ScriptVersion, Footprint>();

function read(version: ScriptVersion): Footprint {
  const source = wholeSource(version);
  const calls = [version, ...closureOf(version.libraries)].flatMap(({ outline }) => outline.calls);
  const tools = [...new Set(calls.map(({ tool }) => tool))];
  const connections = calls.flatMap(({ tool, connection }) =>
    CONNECTION_POSITIONS.has(tool) ? [connection] : [],
  );
  const rest = source.replace(PLAIN_USES, "");
  const hasOtherTools = /\bplatform\b/.test(rest);
  const mayUseState = hasOtherTools && source.includes("kv");
  return {
    tools,
    connections: [...new Set(connections)].filter((name) => name !== undefined),
    hasOtherTools,
    choosesTools: /\bplatform(?:\.| import .*\b)call\b/.test(rest),
    hasOtherConnections: hasOtherTools || connections.includes(undefined),
    state: {
      writes: mayUseState || tools.includes(KV_SET.name) || tools.includes(KV_INCREMENT.name),
      reads: mayUseState || tools.some(isStateTool),
    },
    pages: {
      writes: /\b(export|publish_data)\b/.test(source),
      reads: source.includes("publish_data"),
    },
  };
}

export function isStateTool(tool: string): boolean {
  return tool.startsWith("kv_");
}

export function footprintOf(version: ScriptVersion): Footprint {
  const footprint = known.get(version) ?? read(version);
  known.set(version, footprint);
  return footprint;
}
