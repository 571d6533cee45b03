import { Sealer } from "@/lib/access/secrets/sealer";
import { isAdmin } from "@/lib/kernel/base/actor";
import { PorticoError } from "@/lib/kernel/base/errors";
import type { Core } from "@/lib/kernel/core";
import { SettingsSection } from "@/lib/kernel/settings/settings-section";
import { Alerts } from "@/lib/scripts/alerts/alerts";
import { Channels } from "@/lib/scripts/alerts/channels";
import { Incidents } from "@/lib/scripts/alerts/incidents";
import { alertOperations } from "@/lib/scripts/alerts/operations";
import { Outbox } from "@/lib/scripts/alerts/outbox";
import { alertSettings } from "@/lib/scripts/alerts/settings";
import type { Activity } from "@/lib/scripts/activity/activity";
import type { Scripts } from "@/lib/scripts/types";
import type { IdentityWiring } from "./wire-identity";
import type { PlatformWiring } from "./wire-platform";

interface Below {
  core: Core;
  identity: IdentityWiring;
  platform: PlatformWiring;
  scripts: { service: Scripts; activity: Activity };
}

export function wireAlerts({ core, identity: { users }, platform, scripts: below }: Below) {
  const { db, revisions, clock, log, loops, baseUrl } = core;
  const { connections, connectionStore } = platform;
  const { service: scripts, activity } = below;
  const settings = new SettingsSection("alerts", alertSettings, db.prisma, revisions);
  const channels = new Channels({ db, settings, connections, users, scripts, baseUrl });
  const sealer = new Sealer(core.rootKey);
  const outbox = new Outbox({ db, revisions, sealer, channels, clock, log });
  const incidents = new Incidents(db, outbox, scripts);
  const alerts = new Alerts({ db, revisions, channels, incidents, outbox, clock, log, loops });

  activity.alerts = alerts;
  core.onServing(() => alerts.start());
  core.lifecycle.onStop(() => alerts.stop());
  core.sweeper.register("incidents", (now) => incidents.sweep(now));
  core.sweeper.register("notices", (now) => outbox.sweep(now));
  scripts.addHooks({ deleting: (scriptId, tx) => tx.incident.deleteMany({ where: { scriptId } }) });
  connectionStore.beforeDelete(async (name) => {
    if ((await settings.get()).connection !== name) return;
    const advice = "Choose another connection for them first, or none.";
    throw new PorticoError("conflict", `Alerts are sent to "${name}". ${advice}`);
  });
  core.attention.add(async (reader) => {
    const missed = isAdmin(reader) && (await outbox.latestProblem());
    if (!missed) return [];
    const title = "The last alert did not reach everyone";
    const page = "/admin/settings/alerts";
    return [{ kind: "undelivered_notice", severity: "warning", title, detail: missed, page }];
  });
  return { alerts, operations: alertOperations({ settings, connections, channels, outbox }) };
}
