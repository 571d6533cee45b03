import type { Parts } from "@/lib/host/transfer/files/deployment";
import type { ApplicationServices } from "./application";

/** What an export and an import use of the server. */
export function partsOf({
  core,
  invoker,
  identity,
  scripts,
  triggers,
  atomically,
}: ApplicationServices): Parts {
  return {
    db: core.db,
    revisions: core.revisions,
    invoker,
    users: identity.users,
    triggers,
    scripts: scripts.service,
    recordings: scripts.recordings,
    rehearsal: scripts.rehearsal,
    saver: scripts.saver,
    atomically: (work) => atomically((services) => work(partsOf(services))),
  };
}
