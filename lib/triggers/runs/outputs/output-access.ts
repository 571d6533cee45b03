// An output holds what its version read, so it is for those who may use that version.
import type { Actor } from "@/lib/kernel/base/actor";
import type { Authority } from "@/lib/scripts/projects/authority";
import type { ScriptVersion } from "@/lib/scripts/types";
import type { OutputStore, StoredOutput } from "./output-store";

export class OutputAccess {
  constructor(
    private readonly store: OutputStore,
    private readonly authority: Authority,
  ) {}

  async requireReadable(actor: Actor, output: StoredOutput): Promise<void> {
    for (const number of await this.store.makersOf(output))
      await this.authority.requireWithinReach(actor, output.scriptId, number);
  }

  /** For `publish_data`, which copies a stored page into a new output. */
  async requireHandover(output: StoredOutput, to: ScriptVersion): Promise<void> {
    for (const number of await this.store.makersOf(output))
      await this.authority.requireHandover(number, to);
  }
}
