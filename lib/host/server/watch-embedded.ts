import { isAdmin } from "@/lib/kernel/base/actor";
import { messageOf } from "@/lib/kernel/base/errors";
import type { Core } from "@/lib/kernel/core";
import { MIB, roomAt } from "@/lib/kernel/db/embedded/disk";
import type { Concern } from "@/lib/kernel/operations/attention";
import type { Storage } from "./storage";

function diskConcerns(directory: string): Concern[] {
  const { state, freeBytes } = roomAt(directory);
  if (state === "enough") return [];
  const room = `The disk that holds ${directory} has ${Math.floor(freeBytes / MIB)} MiB left.`;
  const full = state === "full";
  return [
    {
      kind: "disk",
      severity: full ? "error" : "warning",
      title: full ? "The disk is full" : "The disk is nearly full",
      detail: `${room} Free some space: Portico cannot store anything without it.`,
      page: "/admin/connections",
    },
  ];
}

/** What a server does for its embedded databases, beyond opening them. */
export function watchEmbedded(
  { attention, log, onServing }: Core,
  { directory, embeddedLocal }: Storage,
): void {
  if (!directory) return;
  attention.add((reader) => (isAdmin(reader) ? diskConcerns(directory.path) : []));
  onServing(() => {
    // Requests are served meanwhile, and the first call to `local` tries again.
    embeddedLocal?.prepare().catch((error: unknown) => log.debug(messageOf(error)));
  });
}
