import { labelled } from "@/lib/kernel/base/field-labels";
import { Refusal } from "@/lib/scripts/activity/refusal";
import type { Clock } from "@/lib/kernel/base/clock";
import { HOUR_MS } from "@/lib/kernel/base/time";
import type { SecretStore } from "@/lib/access/secrets/secret-store";
import type { SettingsSection } from "@/lib/kernel/settings/settings-section";
import { difficultyAt, saturatingRate } from "./difficulty";
import type { Ledger } from "./ledger";
import { checkAnswer, issueChallenge } from "./proof-of-work";
import { type Provider, type ProviderName, verifyToken } from "./providers";
import type { BotCheckSettings, Challenge } from "./settings";

export const BOT_CHECK_HEADER = "x-bot-check";
/** Where a form that has no such header carries its answer. */
export const BOT_CHECK_FIELD = "X-Bot-Check";

/** Well past the few minutes for which a provider accepts its own token. */
const TOKEN_REMEMBERED_MS = HOUR_MS;

const NO_CHECK = `The provider is none and ${labelled("allow_public_without_check")} is off, so public endpoints are refused.`;

/** An answer that looks right and is not yet used up. `confirm` and `redeem` throw a `Refusal`. */
export interface Ticket {
  /** Asks the outside provider, when there is one. */
  confirm?(): Promise<void>;
  /** Records the answer as used. */
  redeem(): Promise<void>;
  /** Undoes `redeem`. A provider's token has no such step: the provider verifies it only once. */
  giveBack?(): Promise<void>;
}

interface Parts {
  settings: SettingsSection<BotCheckSettings>;
  ledger: Ledger;
  providers: Record<ProviderName, Provider>;
  secrets: SecretStore;
  signingKey: Buffer;
  clock: Clock;
  /** Never from a request's `Host`, which is the caller's to choose. */
  ownUrl(): string;
}

/** What an answer is for. A trial has no origins, and passes on whichever site it was made. */
interface Target {
  endpoint: string;
  allowed_origins?: readonly string[];
}

export function refusesPublicEndpoints(settings: BotCheckSettings): boolean {
  return settings.provider === "none" && !settings.allow_public_without_check;
}

function reused(): Refusal {
  return new Refusal("reused_answer", "The answer has been used already.");
}

/** The deployment's one bot check, whichever provider is set. It never fails open. */
export class BotCheck {
  readonly settings: SettingsSection<BotCheckSettings>;

  constructor(private readonly parts: Parts) {
    this.settings = parts.settings;
  }

  /** The settings, unless they let no public endpoint answer. */
  async requireServing(): Promise<BotCheckSettings> {
    const settings = await this.settings.get();
    if (refusesPublicEndpoints(settings)) throw new Refusal("bot_check_unavailable", NO_CHECK);
    return settings;
  }

  async challenge(endpoint: string): Promise<Challenge> {
    const { ledger, signingKey, clock } = this.parts;
    const settings = await this.requireServing();
    const { provider } = settings;
    if (provider !== "pow") return { provider, site_key: settings.site_key };
    const rate = await ledger.recentCount(endpoint, saturatingRate(settings));
    const difficulty = difficultyAt(rate, settings);
    const expiresAt = clock.now() + settings.challenge_ttl_seconds * 1000;
    return {
      provider,
      challenge: issueChallenge(signingKey, { endpoint, difficulty, expiresAt }),
      difficulty,
      expires_at: new Date(expiresAt).toISOString(),
    };
  }

  /** Makes the checks that cost nothing and use nothing up. There is no ticket when none is needed. */
  async screen(target: Target, answer: string | undefined): Promise<Ticket | undefined> {
    const { endpoint } = target;
    const { ledger, signingKey, clock } = this.parts;
    const settings = await this.requireServing();
    if (settings.provider === "none") return undefined;
    if (!answer)
      throw new Refusal("missing_answer", "The request has no X-Bot-Check header or field.");
    if (settings.provider === "pow") {
      const { challenge, expiresAt } = checkAnswer(signingKey, endpoint, answer, clock.now());
      return {
        ...this.ticket(challenge, endpoint, expiresAt),
        giveBack: () => ledger.giveBack(challenge),
      };
    }
    const provider = this.parts.providers[settings.provider];
    if (answer.length > provider.maxTokenLength) {
      throw new Refusal("altered_answer", `The token is longer than any of ${provider.title}'s.`);
    }
    return {
      ...this.ticket(answer, endpoint, clock.now() + TOKEN_REMEMBERED_MS),
      confirm: () => this.askProvider(provider, settings, answer, target),
    };
  }

  /** What keeps public endpoints from answering, in sentences for an administrator. */
  async problems(settings: BotCheckSettings): Promise<string[]> {
    if (refusesPublicEndpoints(settings)) return [NO_CHECK];
    if (settings.provider === "pow" || settings.provider === "none") return [];
    const { title } = this.parts.providers[settings.provider];
    const problems = settings.site_key
      ? []
      : [`${title} needs a ${labelled("site_key")} to show its widget.`];
    if (!settings.secret_name) {
      return [
        ...problems,
        `${title} needs a ${labelled("secret_name")}: the stored secret that holds its key.`,
      ];
    }
    const secret = await this.parts.secrets.read(settings.secret_name, "bot_check");
    return secret.ok ? problems : [...problems, secret.problem];
  }

  private ticket(used: string, endpoint: string, expiresAt: number): Ticket {
    const { ledger } = this.parts;
    if (ledger.isKnownUsed(used)) throw reused();
    return {
      redeem: async () => {
        if (!(await ledger.use(used, endpoint, expiresAt))) throw reused();
      },
    };
  }

  private async askProvider(
    provider: Provider,
    settings: BotCheckSettings,
    token: string,
    { allowed_origins }: Target,
  ): Promise<void> {
    const secret = await this.parts.secrets.read(settings.secret_name, "bot_check");
    if (!secret.ok) throw new Refusal("bot_check_unavailable", secret.problem);
    const asked = { secret: secret.value, siteKey: settings.site_key, token };
    const madeOn = await verifyToken(provider, asked);
    if (madeOn === undefined || !allowed_origins) return;
    const origins = [...allowed_origins, this.parts.ownUrl()];
    const hostname = URL.parse(`https://${madeOn}`)?.hostname;
    if (origins.some((origin) => new URL(origin).hostname === hostname)) return;
    const detail = `${provider.title} made the token on "${madeOn}", which is not in ${labelled("allowed_origins")}.`;
    throw new Refusal("other_site_answer", detail);
  }
}
