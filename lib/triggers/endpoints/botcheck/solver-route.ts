import { readFileSync } from "node:fs";
import path from "node:path";
import { PorticoError } from "@/lib/kernel/base/errors";
import { packageRoot } from "@/lib/kernel/base/paths";
import type { Route } from "@/lib/kernel/http/records";

const SOLVER_PATH = "/botcheck/solver.js";

/** Serves the browser script as it is written, to pages on any origin. */
export function solverRoute(): Route {
  const body = readFileSync(path.join(packageRoot, "lib/triggers/endpoints/botcheck/solver.js"));
  return {
    path: "/botcheck",
    template: SOLVER_PATH,
    async handle(request) {
      if (request.path !== SOLVER_PATH || !["GET", "HEAD"].includes(request.method)) {
        throw new PorticoError("not_found", "There is nothing at this address.");
      }
      const headers = {
        "content-type": "text/javascript; charset=utf-8",
        "cache-control": "public, max-age=300",
        "x-content-type-options": "nosniff",
        "access-control-allow-origin": "*",
        "cross-origin-resource-policy": "cross-origin",
      };
      return { status: 200, headers, body };
    },
  };
}
