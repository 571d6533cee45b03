import type { Command, Trigger } from "@/lib/triggers/trigger";

export type Commands = Record<string, Command>;

export const VALIDATE_SOURCE = "POST /portal/validate";

const SCRIPT = "/portal/scripts/{id}";

const SCRIPT_COMMANDS: Commands = {
  create: { mutates: true, general: "POST /portal/scripts" },
  update: { mutates: true, ofScript: [`PUT ${SCRIPT}/source`, `PATCH ${SCRIPT}`] },
  get: { mutates: false, ofScript: [`GET ${SCRIPT}`] },
  list: { mutates: false, general: "GET /portal/scripts" },
  delete: { mutates: true, ofScript: [`DELETE ${SCRIPT}`] },
  diff: { mutates: false, ofScript: [`GET ${SCRIPT}/diff`] },
  validate: {
    mutates: false,
    ofScript: [`POST ${SCRIPT}/validate`],
    general: VALIDATE_SOURCE,
  },
  run_draft: { mutates: true, ofScript: [`POST ${SCRIPT}/dry-run`] },
  failures: {
    mutates: false,
    ofScript: [`GET ${SCRIPT}/failures`],
    general: "GET /portal/failures",
  },
  get_failure: { mutates: false, ofScript: [`GET ${SCRIPT}/failures/{failure_id}`] },
  // It writes nothing outside, but it runs code, as a draft does, and stores a recording.
  replay: { mutates: true, ofScript: [`POST ${SCRIPT}/failures/{failure_id}/replay`] },
  projects: { mutates: false, general: "GET /portal/projects" },
  set_editors: { mutates: true, general: "PUT /portal/projects/{project}/editors" },
  help: { mutates: false },
};

/** The commands of `manage_script`: those for scripts themselves, and each trigger's. */
export function commandsOf(triggers: readonly Trigger[]): Commands {
  const added = triggers.flatMap(({ commands }) => Object.entries(commands?.byName ?? {}));
  return { ...SCRIPT_COMMANDS, ...Object.fromEntries(added) };
}
