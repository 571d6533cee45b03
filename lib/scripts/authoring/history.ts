import { createTwoFilesPatch } from "diff";
import type { z } from "zod";
import type { Actor } from "@/lib/kernel/base/actor";
import { invalidField, PorticoError } from "@/lib/kernel/base/errors";
import { decodeData } from "@/lib/kernel/data/encoding";
import type { Database } from "@/lib/kernel/db/database";
import type { ScriptVersion as VersionRow } from "@/lib/kernel/db/generated/client";
import { type Page, toPage } from "@/lib/kernel/operations/schemas";
import type * as inputs from "./inputs";
import { loadedVersions } from "./libraries";
import type { Outline } from "../sandbox/contract";
import type { ScriptLanguage, VersionDetail, VersionDiff, VersionSummary } from "../schemas";
import type { ScriptStore } from "../store";
import type { Pin } from "../types";
import { libraryChanges } from "../version-changes";

/** Comparing two large sources that share nothing takes quadratic time. */
const DIFF_TIMEOUT_MS = 250;

function summarize(row: Omit<VersionRow, "source" | "outline">): VersionSummary {
  return {
    version: row.number,
    message: row.message,
    language: row.language as ScriptLanguage,
    author_email: row.authorEmail,
    author_roles: row.authorRoles,
    libraries: loadedVersions(row.pins as Pin[]),
    restored_from: row.restoredFrom,
    created_at: row.createdAt.toISOString(),
  };
}

/** A script's past versions. */
export class History {
  constructor(
    private readonly db: Database,
    private readonly store: ScriptStore,
  ) {}

  async list(
    actor: Actor,
    { id, cursor, limit }: z.output<typeof inputs.listVersions>,
  ): Promise<Page<VersionSummary>> {
    await this.store.requireVisible(actor, id);
    if (cursor && !/^\d{1,9}$/.test(cursor))
      throw invalidField("cursor", "Use a next_cursor of this list");
    const rows = await this.db.prisma.scriptVersion.findMany({
      where: { scriptId: id, number: cursor ? { lt: Number(cursor) } : undefined },
      omit: { source: true, outline: true },
      orderBy: { number: "desc" },
      take: limit + 1,
    });
    return toPage(rows.map(summarize), limit, (last) => String(last.version));
  }

  async read(actor: Actor, id: string, number: number): Promise<VersionDetail> {
    const { name } = await this.store.requireVisible(actor, id);
    const where = { scriptId_number: { scriptId: id, number } };
    const row = await this.db.prisma.scriptVersion.findUnique({ where });
    if (!row) throw new PorticoError("not_found", `${name} has no version ${number}.`);
    const { functions } = decodeData<Outline>(row.outline);
    return { ...summarize(row), source: row.source, functions };
  }

  async diff(actor: Actor, input: z.output<typeof inputs.diffVersions>): Promise<VersionDiff> {
    const script = await this.store.requireVisible(actor, input.id);
    const to = input.to ?? script.version.number;
    const from = input.from ?? to - 1;
    const after = await this.store.requireVersion(script, to);
    // Before the first version there was nothing.
    const before =
      from === 0 ? { source: "", pins: [] } : await this.store.requireVersion(script, from);
    const [oldName, newName] = [`${script.name}@${from}`, `${script.name}@${to}`];
    const options = { timeout: DIFF_TIMEOUT_MS, stripTrailingCr: true };
    const diff = createTwoFilesPatch(
      oldName,
      newName,
      before.source,
      after.source,
      undefined,
      undefined,
      options,
    );
    if (diff === undefined) {
      throw new PorticoError(
        "too_large",
        "These versions differ too much to compare line by line.",
      );
    }
    const libraries = libraryChanges(loadedVersions(before.pins), loadedVersions(after.pins));
    return { from, to, diff, libraries };
  }
}
