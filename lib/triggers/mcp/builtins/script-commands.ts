import type { RouteKey } from "@/lib/kernel/operations/operation";

/** One command of `manage_script`, as the REST operations that it stands for. */
export interface Command {
  mutates: boolean;
  /** For the script that the call names. Each gets its own fields, and is skipped with none. */
  ofScript?: RouteKey[];
  /** When the call names no script. */
  general?: RouteKey;
}

const SCRIPT = "/portal/scripts/{id}";

export const COMMANDS = {
  create: { mutates: true, general: "POST /portal/scripts" },
  update: { mutates: true, ofScript: [`PUT ${SCRIPT}/source`, `PATCH ${SCRIPT}`] },
  get: { mutates: false, ofScript: [`GET ${SCRIPT}`] },
  list: { mutates: false, general: "GET /portal/scripts" },
  delete: { mutates: true, ofScript: [`DELETE ${SCRIPT}`] },
  diff: { mutates: false, ofScript: [`GET ${SCRIPT}/diff`] },
  validate: {
    mutates: false,
    ofScript: [`POST ${SCRIPT}/validate`],
    general: "POST /portal/validate",
  },
  run_draft: { mutates: true, ofScript: [`POST ${SCRIPT}/dry-run`] },
  help: { mutates: false },
  endpoint_set: { mutates: true, ofScript: [`PUT ${SCRIPT}/endpoint`] },
  endpoint_list: {
    mutates: false,
    ofScript: [`GET ${SCRIPT}/endpoint`],
    general: "GET /portal/endpoints",
  },
  endpoint_enable: { mutates: true, ofScript: [`POST ${SCRIPT}/endpoint/enable`] },
  endpoint_disable: { mutates: true, ofScript: [`POST ${SCRIPT}/endpoint/disable`] },
  runs: { mutates: false, ofScript: [`GET ${SCRIPT}/runs`] },
  get_run: { mutates: false, general: "GET /portal/runs/{run_id}" },
  schedule_set: { mutates: true, ofScript: [`PUT ${SCRIPT}/schedule`] },
  schedule_list: {
    mutates: false,
    ofScript: [`GET ${SCRIPT}/schedule`],
    general: "GET /portal/schedules",
  },
  schedule_enable: { mutates: true, ofScript: [`POST ${SCRIPT}/schedule/enable`] },
  schedule_disable: { mutates: true, ofScript: [`POST ${SCRIPT}/schedule/disable`] },
} satisfies Record<string, Command>;

export type CommandName = keyof typeof COMMANDS;
