import type { Export } from "@/lib/host/transfer/files/export";
import { readFolder, writeFolder } from "@/lib/host/transfer/files/folder";
import type { ImportRequest } from "@/lib/host/transfer/files/import";
import type { Flags } from "@/lib/host/server/config";
import { RemoteServer } from "./remote-server";

export type FolderFlags = Flags & Partial<Omit<ImportRequest, "files">> & { url?: string };

/** A deployment, by its address or by its database. */
export interface FolderTarget {
  exportFiles(): Promise<Export>;
  importFiles(request: ImportRequest): Promise<string[]>;
}

async function targetOf(flags: FolderFlags): Promise<FolderTarget> {
  if (flags.url) return new RemoteServer(flags.url);
  return (await import("./operator-commands")).localTarget(flags);
}

export async function exportTo(directory: string, flags: FolderFlags): Promise<void> {
  const { files, notes } = await (await targetOf(flags)).exportFiles();
  const { written, removed } = writeFolder(directory, files);
  const summary = `Exported to ${directory}: ${written} files written, ${removed} removed.`;
  console.log([...notes, summary].join("\n"));
}

export async function importFrom(directory: string, flags: FolderFlags): Promise<void> {
  const { dryRun = false, as, grantRoles, force, prune } = flags;
  const request = { files: readFolder(directory), dryRun, as, grantRoles, force, prune };
  console.log((await (await targetOf(flags)).importFiles(request)).join("\n"));
}
