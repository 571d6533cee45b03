import type { Actor } from "@/lib/kernel/base/actor";
import type { Clock } from "@/lib/kernel/base/clock";
import { PorticoError } from "@/lib/kernel/base/errors";
import { decodeData, encodeData } from "@/lib/kernel/data/encoding";
import type { Database, Transaction } from "@/lib/kernel/db/database";
import type { Schedule } from "@/lib/kernel/db/generated/client";
import type { Precondition } from "@/lib/kernel/db/precondition";
import type { Revisions } from "@/lib/kernel/db/revisions";
import type { Editable } from "@/lib/kernel/operations/editable";
import type { Script, Scripts } from "@/lib/scripts/types";
import type { TriggerUse } from "@/lib/triggers/trigger";
import { isVisible } from "@/lib/scripts/projects/visibility";
import type { RunHistory } from "./run-history";
import type { ScheduleInput, ScheduleView } from "./schemas";
import { Timetable } from "./timetable";
import { shownSummary } from "./visibility";

const PREVIEWED_FIRES = 5;

interface ScheduleParts {
  db: Database;
  revisions: Revisions;
  scripts: Scripts;
  history: RunHistory;
  clock: Clock;
}

type Settings = Pick<ScheduleView, "cron" | "timezone" | "args" | "timeout_seconds" | "enabled">;

function settingsOf({ cron, timezone, args, timeoutSeconds, enabled }: Schedule): Settings {
  return { cron, timezone, args: decodeData(args), timeout_seconds: timeoutSeconds, enabled };
}

export const editableSchedule: Editable<{ id: string }, Settings> = {
  read: "GET /portal/scripts/{id}/schedule",
  async load(tx, { id }) {
    const row = await tx.schedule.findUnique({ where: { scriptId: id } });
    return row && settingsOf(row);
  },
  edited: (it) => [it.cron, it.timezone, it.args, it.timeout_seconds, it.enabled],
  audited: ({ cron, timezone, timeout_seconds, enabled, args }) => ({
    fields: { cron, timezone, timeout_seconds, enabled },
    unshown: { args },
  }),
};

function noSchedule(script: Script): PorticoError {
  return new PorticoError("not_found", `The script ${script.name} has no schedule.`);
}

export async function scheduleUses(
  scriptIds: readonly string[],
  tx: Transaction,
): Promise<TriggerUse[]> {
  const rows = await tx.schedule.findMany({ where: { scriptId: { in: [...scriptIds] } } });
  return rows.map(({ scriptId, cron, enabled }) => ({
    scriptId,
    name: cron,
    function: "main",
    enabled,
  }));
}

/** A script's one schedule, as those who see the script read and set it. */
export class Schedules {
  constructor(private readonly parts: ScheduleParts) {}

  preview(cron: string, timezone: string): Date[] {
    return new Timetable(cron, timezone).upcoming(
      new Date(this.parts.clock.now()),
      PREVIEWED_FIRES,
    );
  }

  async get(actor: Actor, scriptId: string): Promise<ScheduleView> {
    const script = await this.parts.scripts.requireVisible(actor, scriptId);
    const row = await this.parts.db.prisma.schedule.findUnique({ where: { scriptId } });
    if (!row) throw noSchedule(script);
    return this.toView(actor, row, script);
  }

  /** In the order of their scripts' ids, from `after` on. */
  async *visibleTo(actor: Actor, after: string | undefined): AsyncGenerator<ScheduleView> {
    const { db, scripts } = this.parts;
    const where = { scriptId: { gt: after } };
    for (const row of await db.prisma.schedule.findMany({ where, orderBy: { scriptId: "asc" } })) {
      const script = await scripts.get(row.scriptId);
      if (script && isVisible(actor, script)) yield this.toView(actor, row, script);
    }
  }

  async set(
    actor: Actor,
    scriptId: string,
    input: ScheduleInput,
    precondition?: Precondition,
  ): Promise<ScheduleView> {
    const { scripts, revisions } = this.parts;
    const script = await scripts.requireVisible(actor, scriptId);
    await scripts.authority.requireUsable(actor, script.version);
    const { cron, timezone } = input;
    this.preview(cron, timezone);
    const row = await revisions.write(["schedules", "scripts"], async (tx) => {
      await precondition?.(tx);
      await scripts.requireFunction(tx, scriptId, "main");
      const old = await tx.schedule.findUnique({ where: { scriptId } });
      const timing = { cron, timezone, enabled: input.enabled ?? old?.enabled ?? true };
      const data = {
        ...timing,
        args: encodeData(input.args ?? {}),
        timeoutSeconds: input.timeout_seconds,
        updatedBy: actor.email,
        ...this.nextFire(timing, old),
      };
      return tx.schedule.upsert({
        where: { scriptId },
        create: { scriptId, ...data },
        update: data,
      });
    });
    return this.toView(actor, row, script);
  }

  async setEnabled(
    actor: Actor,
    scriptId: string,
    enabled: boolean,
    precondition?: Precondition,
  ): Promise<ScheduleView> {
    const script = await this.parts.scripts.requireVisible(actor, scriptId);
    if (enabled) await this.parts.scripts.authority.requireUsable(actor, script.version);
    const row = await this.parts.revisions.write(["schedules"], async (tx) => {
      const old = await tx.schedule.findUnique({ where: { scriptId } });
      if (!old) throw noSchedule(script);
      await precondition?.(tx);
      const data = { enabled, updatedBy: actor.email, ...this.nextFire({ ...old, enabled }, old) };
      return tx.schedule.update({ where: { scriptId }, data });
    });
    return this.toView(actor, row, script);
  }

  async delete(actor: Actor, scriptId: string, precondition?: Precondition): Promise<void> {
    const script = await this.parts.scripts.requireVisible(actor, scriptId);
    await this.parts.revisions.write(["schedules"], async (tx) => {
      await precondition?.(tx);
      const { count } = await tx.schedule.deleteMany({ where: { scriptId } });
      if (count === 0) throw noSchedule(script);
    });
  }

  /** An unchanged timing is left alone, or a save at the moment of a fire would lose or repeat it. */
  private nextFire(
    { cron, timezone, enabled }: Pick<Schedule, "cron" | "timezone" | "enabled">,
    old: Schedule | null,
  ): { nextFireAt?: Date | null } {
    if (!enabled) return { nextFireAt: null };
    if (old?.enabled && old.cron === cron && old.timezone === timezone) return {};
    return { nextFireAt: this.preview(cron, timezone)[0] };
  }

  private async toView(actor: Actor, row: Schedule, script: Script): Promise<ScheduleView> {
    const lastRun = await this.parts.history.lastScheduled(script.id);
    return {
      script_id: script.id,
      script_name: script.name,
      project: script.project,
      ...settingsOf(row),
      next_fire_at: script.status === "active" ? (row.nextFireAt?.toISOString() ?? null) : null,
      last_run:
        lastRun && (await shownSummary(this.parts.scripts.authority.viewer(actor), lastRun)),
      failing: lastRun?.status === "failed" || lastRun?.status === "interrupted",
      updated_by: row.updatedBy,
      updated_at: row.updatedAt.toISOString(),
    };
  }
}
