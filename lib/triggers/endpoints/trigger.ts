import type { SecretStore } from "@/lib/access/secrets/secret-store";
import { isAdmin } from "@/lib/kernel/base/actor";
import type { Core } from "@/lib/kernel/core";
import type { ConcernSource } from "@/lib/kernel/operations/attention";
import type { Invoker } from "@/lib/kernel/operations/invoker";
import { SettingsSection } from "@/lib/kernel/settings/settings-section";
import type { Trigger, TriggerHost } from "@/lib/triggers/trigger";
import { BindingStore, scriptUses, webhookSecretUses } from "./binding-store";
import { BotCheck } from "./botcheck/bot-check";
import { Ledger } from "./botcheck/ledger";
import { botCheckOperations } from "./botcheck/operations";
import { readProviders } from "./botcheck/providers";
import { botCheckSettings } from "./botcheck/settings";
import { solverRoute } from "./botcheck/solver-route";
import { challengeRoute } from "./challenge-route";
import { consoleOperations } from "./console";
import { EndpointDirectory } from "./directory";
import { exportedBinding } from "./exported-binding";
import { FrontDoor } from "./front-door";
import { wireHistory } from "./history/wire";
import { bindingOperations } from "./operations";
import { Pipeline } from "./pipeline";
import { endpointHooks } from "./script-hooks";
import { Recorder } from "./stages/record";
import { Webhooks } from "./webhooks/webhooks";

const ENDPOINT = "/portal/scripts/{id}/endpoint";

const COMMANDS: Trigger["commands"] = {
  summary:
    "endpoint_set (endpoint, auth_mode, methods?, path?) serves handle(req) at /endpoints/{endpoint}, or with routes a function for each; endpoint_list, endpoint_enable, endpoint_disable. With history_days on the endpoint, requests searches what callers sent, get_request shows one, and compare (source) says which would be answered differently.",
  byName: {
    endpoint_set: { mutates: true, ofScript: [`PUT ${ENDPOINT}`] },
    endpoint_list: {
      mutates: false,
      ofScript: [`GET ${ENDPOINT}`],
      general: "GET /portal/endpoints",
    },
    endpoint_enable: { mutates: true, ofScript: [`POST ${ENDPOINT}/enable`] },
    endpoint_disable: { mutates: true, ofScript: [`POST ${ENDPOINT}/disable`] },
    requests: { mutates: false, ofScript: ["GET /portal/scripts/{id}/requests"] },
    get_request: { mutates: false, ofScript: ["GET /portal/scripts/{id}/requests/{request_id}"] },
    compare: { mutates: false, ofScript: ["POST /portal/scripts/{id}/compare"] },
  },
};

function botCheckProblems(invoker: Invoker<ReturnType<typeof botCheckOperations>>): ConcernSource {
  return async (reader, context) => {
    if (!isAdmin(reader)) return [];
    const { problems } = await invoker.invoke("GET /admin/settings/bot-check", {}, reader, context);
    return problems.map((detail) => ({
      kind: "bot_check",
      severity: "error",
      title: "Public endpoints cannot be used",
      detail,
      page: "/admin/settings/bot-check",
    }));
  };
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
  return new BotCheck({
    settings,
    ledger,
    providers,
    secrets,
    signingKey,
    clock,
    ownUrl: () => core.baseUrl(),
  });
}

export function endpointTrigger(host: TriggerHost) {
  const { core, invoker, scripts, activity } = host;
  const { db, revisions, clock, log } = core;
  const { audit, authenticator } = host.identity;
  const { secrets } = host.platform;

  const botCheck = wireBotCheck(core, secrets);
  const bindings = new BindingStore({ db, revisions, scripts, secrets, botCheck });
  scripts.addHooks(endpointHooks(bindings));
  secrets.registerUses(webhookSecretUses);

  const recorder = new Recorder(activity, audit, core.metrics);
  const directory = new EndpointDirectory(bindings, revisions);
  const { publicUrl } = core.config;
  const door = new FrontDoor({ revisions, directory, recorder, publicUrl, log });
  const webhooks = new Webhooks({ secrets, clock, baseUrl: core.baseUrl });
  const auth = { authenticator, botCheck, webhooks, clock };
  const history = wireHistory(host, bindings);
  const pipeline = new Pipeline({ ...auth, door, scripts, audit, recorder, history: history.log });

  const botCheckSetup = botCheckOperations(botCheck);
  return {
    kind: "endpoint",
    noun: "endpoint",
    uses: scriptUses,
    operations: {
      ...bindingOperations({ db, bindings, scripts, failures: activity.failureReader }),
      ...consoleOperations({ scripts, bindings, pipeline, webhooks, invoker }),
      ...history.operations,
      ...botCheckSetup,
    },
    routes: [pipeline.route, challengeRoute(door, botCheck, clock), solverRoute()],
    commands: COMMANDS,
    settings: exportedBinding(bindings),
    attention: botCheckProblems(invoker.add(botCheckSetup)),
  } satisfies Trigger;
}
