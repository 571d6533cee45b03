import { Activity } from "@/lib/scripts/activity/activity";
import { attentionOperations } from "@/lib/scripts/activity/attention";
import { activityOperations } from "@/lib/scripts/activity/operations";
import { BotCheck } from "@/lib/triggers/endpoints/botcheck/bot-check";
import { Ledger } from "@/lib/triggers/endpoints/botcheck/ledger";
import { botCheckOperations } from "@/lib/triggers/endpoints/botcheck/operations";
import { readProviders } from "@/lib/triggers/endpoints/botcheck/providers";
import { botCheckSettings } from "@/lib/triggers/endpoints/botcheck/settings";
import { solverRoute } from "@/lib/triggers/endpoints/botcheck/solver-route";
import { BindingStore, webhookSecretUses } from "@/lib/triggers/endpoints/binding-store";
import { challengeRoute } from "@/lib/triggers/endpoints/challenge-route";
import { consoleOperations } from "@/lib/triggers/endpoints/console";
import { EndpointDirectory } from "@/lib/triggers/endpoints/directory";
import { FrontDoor } from "@/lib/triggers/endpoints/front-door";
import { bindingOperations } from "@/lib/triggers/endpoints/operations";
import { Pipeline } from "@/lib/triggers/endpoints/pipeline";
import { endpointHooks } from "@/lib/triggers/endpoints/script-hooks";
import { Recorder } from "@/lib/triggers/endpoints/stages/record";
import { templateOperations } from "@/lib/host/examples/operations";
import type { Invoker } from "@/lib/kernel/operations/invoker";
import type { Scripts } from "@/lib/scripts/types";
import type { SecretStore } from "@/lib/access/secrets/secret-store";
import { SettingsSection } from "@/lib/kernel/settings/settings-section";
import type { Core } from "./core";
import type { IdentityWiring } from "./wire-identity";
import type { PlatformWiring } from "./wire-platform";
import type { ScriptsWiring } from "./wire-scripts";

interface Below {
  core: Core;
  invoker: Invoker;
  identity: IdentityWiring;
  platform: PlatformWiring;
  scripts: ScriptsWiring;
}

function wireActivity({ db, clock, log, sweeper, lifecycle }: Core, scripts: Scripts): Activity {
  const activity = new Activity(db, scripts, clock, log);
  sweeper.register("failures, refusals and rollups", (now) => activity.sweep(now));
  lifecycle.onStop(() => activity.stop());
  scripts.addHooks({ deleting: (scriptId, tx) => activity.forgetScript(scriptId, tx) });
  return activity;
}

function wireBotCheck(core: Core, secrets: SecretStore): BotCheck {
  const { db, revisions, clock } = core;
  const settings = new SettingsSection("bot_check", botCheckSettings, db.prisma, revisions);
  const ledger = new Ledger(db, clock);
  core.sweeper.register("used bot-check answers", (now) => ledger.sweep(now));
  secrets.registerUses(async (tx) => {
    const { provider, secret_name } = await settings.read(tx);
    if (provider === "pow" || provider === "none") return [];
    return [{ secret: secret_name, kind: "bot_check", name: provider }];
  });
  const providers = readProviders(core.config.env);
  const signingKey = core.rootKey.derive("challenges");
  return new BotCheck({ settings, ledger, providers, secrets, signingKey, clock });
}

export async function wireEndpoints(below: Below) {
  const { core, invoker } = below;
  const { db, revisions, clock, log } = core;
  const { audit, authenticator } = below.identity;
  const { secrets } = below.platform;
  const scripts = below.scripts.service;

  const activity = wireActivity(core, scripts);
  const botCheck = wireBotCheck(core, secrets);
  const bindings = new BindingStore({ db, revisions, scripts, secrets, botCheck });
  scripts.addHooks(endpointHooks(bindings));
  secrets.registerUses(webhookSecretUses);

  const recorder = new Recorder(activity, audit, core.metrics);
  const directory = new EndpointDirectory(bindings, revisions);
  const { publicUrl } = core.config;
  const door = new FrontDoor({ revisions, directory, recorder, publicUrl, log });
  const auth = { authenticator, botCheck, secrets, clock };
  const pipeline = new Pipeline({ ...auth, door, scripts, audit, recorder });

  return {
    activity,
    bindings,
    operations: {
      ...bindingOperations({ db, bindings, scripts, failures: activity.failureReader }),
      ...consoleOperations({ scripts, bindings, pipeline, secrets, invoker, clock }),
      ...activityOperations(activity, scripts, db),
      ...attentionOperations(invoker, clock),
      ...botCheckOperations(botCheck),
      ...templateOperations(invoker),
    },
    routes: [pipeline.route, challengeRoute(door, botCheck, clock), solverRoute()],
  };
}

export type EndpointsWiring = Awaited<ReturnType<typeof wireEndpoints>>;
