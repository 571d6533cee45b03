import { Refusal, type RefusalReason } from "@/lib/scripts/activity/refusal";
import type { Actor } from "@/lib/kernel/base/actor";
import { TokenBucket } from "@/lib/kernel/base/token-bucket";
import type { Binding } from "../binding";

function refuseIfWaiting(wait: number, reason: RefusalReason, limit: number, what: string): void {
  if (wait > 0) throw new Refusal(reason, `More than ${limit} ${what} in a minute.`, wait);
}

/** One endpoint's buckets on this replica. Each method throws a `Refusal` when its own is empty. */
export class EndpointLimits {
  private readonly requests = new TokenBucket();
  private readonly challenges = new TokenBucket();
  private readonly providerCalls = new TokenBucket();
  private readonly callers = new Map<string, TokenBucket>();

  /** Spends nothing: only a request that is admitted does. */
  checkRequest({ rate_limit }: Binding, now: number): void {
    const wait = this.requests.retryAfter(rate_limit, now);
    refuseIfWaiting(wait, "rate_limit", rate_limit, "requests");
  }

  spendRequest({ rate_limit }: Binding, now: number): void {
    refuseIfWaiting(this.requests.take(rate_limit, now), "rate_limit", rate_limit, "requests");
  }

  /** Each API key has a share of its own. A user's browser sessions have one between them. */
  spendCaller({ caller_rate_limit }: Binding, actor: Actor, now: number): void {
    const wait = this.bucketOf(actor).take(caller_rate_limit, now);
    if (wait === 0) return;
    const caller = actor.key ? `the key "${actor.key.name}"` : actor.email;
    refuseIfWaiting(wait, "caller_rate_limit", caller_rate_limit, `requests from ${caller}`);
  }

  /** For a request that was admitted, and then reached no handler after all. */
  refundRequest(): void {
    this.requests.refund();
  }

  spendChallenge({ rate_limit }: Binding, now: number): void {
    const wait = this.challenges.take(rate_limit, now);
    refuseIfWaiting(wait, "challenge_rate_limit", rate_limit, "challenges");
  }

  spendProviderCall({ rate_limit }: Binding, now: number): void {
    const wait = this.providerCalls.take(rate_limit, now);
    refuseIfWaiting(wait, "provider_rate_limit", rate_limit, "tokens to verify");
  }

  private bucketOf({ key, userId }: Actor): TokenBucket {
    const id = key?.id ?? userId;
    let bucket = this.callers.get(id);
    if (!bucket) this.callers.set(id, (bucket = new TokenBucket()));
    return bucket;
  }
}
