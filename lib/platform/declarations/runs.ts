import type { SchemaKit } from "../schema-kit";
import { declareTool } from "./declaration";

/** A leap year. */
const MAX_WAIT_SECONDS = 366 * 86_400;
const MAX_RETRIES = 25;
const MAX_KEY_LENGTH = 512;
const MAX_QUESTION_LENGTH = 2_000;
const MAX_ROLES = 20;

/** The id that a draft or a test gets for a run that it did not queue. */
export const UNQUEUED_RUN_ID = "00000000-0000-4000-8000-000000000000";

function seconds({ z, numeric }: SchemaKit) {
  return numeric(z.number().min(0).max(MAX_WAIT_SECONDS, "Give at most a year, in seconds"));
}

/** It is one segment of a URL's path. */
export function signalName({ z }: Pick<SchemaKit, "z">) {
  return z
    .string()
    .regex(/^(?!\.\.?$)[^\p{C}/]{1,200}$/u, "Use 1 to 200 printable characters, with no slash");
}

export const ENQUEUE = declareTool({
  name: "enqueue",
  description: "Queues a run of a function of the running version, and gives the run's id.",
  input: (kit) =>
    kit.z.strictObject({
      function: kit.z.string('Give the function\'s name, such as "sync"').max(200),
      args: kit.dict.optional(),
      key: kit.z
        .union([kit.z.string().min(1).max(MAX_KEY_LENGTH), kit.integer], "Give a string or an int")
        .optional(),
      delay_seconds: seconds(kit).default(0),
      retries: kit.z.int().min(0).max(MAX_RETRIES).default(0),
    }),
  writes: true,
  scriptsOnly: true,
  standIn: UNQUEUED_RUN_ID,
  script: {
    header: "platform.enqueue(function, args=None, key=None, delay_seconds=0, retries=0)",
    help: "Queues a run of this script's function of that name, and gives its id. A key that was used before gives the earlier run.",
  },
});

export const SLEEP = declareTool({
  name: "sleep",
  description: "Pauses the run.",
  input: (kit) => kit.z.strictObject({ seconds: seconds(kit) }),
  writes: false,
  scriptsOnly: true,
  standIn: null,
  script: {
    header: "platform.sleep(seconds)",
    help: "In a run, pauses for up to a year. The run holds no place or memory meanwhile.",
  },
});

export const WAIT = declareTool({
  name: "wait",
  description: "Pauses the run until it has a signal of this name, and gives the signal's value.",
  input: (kit) => kit.z.strictObject({ name: signalName(kit), timeout_seconds: seconds(kit) }),
  writes: false,
  scriptsOnly: true,
  standIn: null,
  script: {
    header: "platform.wait(name, timeout_seconds)",
    help: "In a run, gives the value of the next signal of that name, or None at the time-out.",
  },
});

export const SIGNAL = declareTool({
  name: "signal",
  description: "Sends a run a value, which its wait of the same name gives.",
  input: (kit) =>
    kit.z.strictObject({
      run_id: kit.z.uuid("Give the id of a run"),
      name: signalName(kit),
      value: kit.anyValue.optional(),
    }),
  writes: true,
  scriptsOnly: true,
  standIn: true,
  script: {
    header: "platform.signal(run_id, name, value=None)",
    help: "Sends a value to a run's platform.wait. It gives False if that run has ended.",
  },
});

export const ASK = declareTool({
  name: "ask",
  description: "Pauses the run until a person with one of the roles approves or rejects.",
  input(kit) {
    const { z } = kit;
    const role = z.string().regex(/^\P{C}{1,200}$/u, "Give the name of a role");
    return z.strictObject({
      question: z.string().trim().min(1).max(MAX_QUESTION_LENGTH),
      roles: z
        .union([role, z.array(role).min(1).max(MAX_ROLES)], "Give a role, or a list of them")
        .transform((given) => [given].flat()),
      details: kit.anyValue.optional(),
      timeout_seconds: seconds(kit).optional(),
    });
  },
  writes: false,
  scriptsOnly: true,
  standIn: { approved: false, by: null, comment: null },
  script: {
    header: "platform.ask(question, roles, details=None, timeout_seconds=None)",
    help: "In a run, waits for a person with one of the roles, and gives {approved, by, comment}.",
  },
});
