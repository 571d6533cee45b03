import { Gauge } from "prom-client";
import type { Authenticate } from "@/lib/kernel/api/rest";
import type { Audit } from "@/lib/access/audit/audit-event";
import { auditTable } from "@/lib/access/audit/audit-table";
import { AuditWriter } from "@/lib/access/audit/audit-writer";
import { sweepAudit } from "@/lib/access/audit/retention";
import { positiveInteger, readEnvironment } from "@/lib/kernel/base/environment";
import { accountEvent } from "@/lib/access/identity/account-event";
import { ApiKeys } from "@/lib/access/identity/api-keys";
import { Authenticator } from "@/lib/access/identity/authenticator";
import { FirstRun, SETUP_LINK_MINUTES } from "@/lib/access/identity/first-run";
import { createGuard } from "@/lib/access/identity/guard";
import { readFirstAdministrator, readOidcSettings } from "@/lib/access/identity/identity-settings";
import { KnownBrowsers } from "@/lib/access/identity/known-browsers";
import { accountOperations } from "@/lib/access/identity/operations/account";
import { apiKeyOperations } from "@/lib/access/identity/operations/api-keys";
import { personaOperations } from "@/lib/access/identity/operations/personas";
import { userOperations } from "@/lib/access/identity/operations/users";
import { Passwords } from "@/lib/access/identity/passwords";
import { Personas } from "@/lib/access/identity/personas";
import { resetPassword } from "@/lib/access/identity/reset-password";
import { Sessions } from "@/lib/access/identity/sessions";
import { authRoute } from "@/lib/access/identity/sign-in/auth-route";
import { RefusedSignIns } from "@/lib/access/identity/sign-in/refused-sign-ins";
import { SsoAccounts } from "@/lib/access/identity/sign-in/sso-accounts";
import { Users } from "@/lib/access/identity/users";
import type { Core } from "@/lib/kernel/core";

function wireAudit({ config, db, clock, log, loops, metrics, sweeper, lifecycle }: Core): Audit {
  const { PORTICO_AUDIT_RETENTION_DAYS: days, PORTICO_AUDIT_MAX_MB: megabytes } = readEnvironment(
    config.env,
    {
      PORTICO_AUDIT_RETENTION_DAYS: positiveInteger.default(90),
      PORTICO_AUDIT_MAX_MB: positiveInteger.default(10_240),
    },
  );
  const writer = new AuditWriter(loops.watch("audit", auditTable(db)), clock, log);
  lifecycle.onStop(() => writer.stop());
  const retention = { days, maxBytes: megabytes * 2 ** 20 };
  sweeper.register("the audit log", (now) => sweepAudit(db, retention, now, log));
  new Gauge({
    name: "audit_queued_rows",
    help: "Audit rows that wait to be stored.",
    registers: [metrics.registry],
    collect() {
      this.set(writer.queuedRows);
    },
  });
  return writer;
}

async function wireFirstRun(core: Core, audit: Audit): Promise<FirstRun> {
  const firstRun = new FirstRun(core.db, core.revisions, core.clock);
  const administrator = readFirstAdministrator(core.config.env);
  // Before the port opens, so that the very first request can use the administrator's key.
  const created = administrator && (await firstRun.completeUnattended(administrator));
  if (created) audit.record(accountEvent("setup", "environment", created));
  core.onServing(async () => {
    if (!(await firstRun.isPending())) return;
    const link = `${core.baseUrl()}/setup?token=${await firstRun.issueToken()}`;
    // Not through the log, whose level could hide it and whose JSON would spoil the link.
    process.stdout.write(
      `Create the first administrator within ${SETUP_LINK_MINUTES} minutes: ${link}\n`,
    );
  });
  return firstRun;
}

export async function wireIdentity(core: Core) {
  const { config, db, revisions, clock, rootKey, sweeper, log, baseUrl } = core;
  const oidc = readOidcSettings(config.env);
  const secureCookies = config.publicUrl?.startsWith("https:") ?? false;

  const audit = wireAudit(core);
  const users = new Users(db, revisions, clock);
  const personas = new Personas(db, revisions);
  const keys = new ApiKeys(db, revisions, clock);
  const sessions = new Sessions(db, revisions, clock, rootKey);
  const passwords = new Passwords(db, users, clock);
  const browsers = new KnownBrowsers(db, clock);
  const refusedSignIns = new RefusedSignIns(audit, clock);
  const firstRun = await wireFirstRun(core, audit);
  const authenticator = new Authenticator(keys, sessions, secureCookies);

  sweeper.register("API keys", (now) => keys.sweep(now));
  sweeper.register("browser sessions", (now) => sessions.sweep(now));
  sweeper.register("password attempts", (now) => passwords.sweep(now));
  sweeper.register("known browsers", (now) => browsers.sweep(now));
  sweeper.register("refused sign-ins", async () => refusedSignIns.flush());
  sweeper.register("set-up links", (now) => firstRun.sweep(now));
  core.lifecycle.onStop(() => keys.storeLastUses());
  core.lifecycle.onStop(() => refusedSignIns.flush());

  const authenticate: Authenticate = (request) => authenticator.identify(request);
  const ssoAccounts = oidc && new SsoAccounts(oidc, revisions, clock);
  const services = { audit, users, personas, keys, sessions, passwords, firstRun, authenticator };
  const signIn = { ...services, browsers, refusedSignIns, ssoAccounts, secureCookies };
  return {
    ...services,
    authenticate,
    guard: createGuard(personas, audit),
    resetPassword: (email: string) => resetPassword(services, email),
    operations: {
      ...accountOperations({ ...services, sso: oidc !== undefined }),
      ...userOperations(users, passwords),
      ...apiKeyOperations(keys),
      ...personaOperations(personas),
    },
    routes: [authRoute({ ...signIn, revisions, rootKey, log, baseUrl })],
  };
}

export type IdentityWiring = Awaited<ReturnType<typeof wireIdentity>>;
