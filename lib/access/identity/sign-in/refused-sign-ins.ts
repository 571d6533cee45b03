import type { Audit, AuditEvent } from "@/lib/access/audit/audit-event";
import type { Clock } from "@/lib/kernel/base/clock";
import { TokenBucket } from "@/lib/kernel/base/token-bucket";

const ROWS_PER_MINUTE = 20;

interface Sample {
  bucket: TokenBucket;
  /** The latest refusal that has no row yet, and how many there are. */
  waiting?: { event: AuditEvent; attempts: number };
}

/**
 * Audits refused sign-ins. Anyone can cause them, and a full audit queue stops every request, so
 * under a flood one row stands for many attempts. Each account and reason is sampled apart, so that
 * a flood on one hides nothing about another.
 */
export class RefusedSignIns {
  /** Addresses that are nobody's share one principal, which bounds this by the number of users. */
  private readonly samples = new Map<string, Sample>();

  constructor(
    private readonly audit: Audit,
    private readonly clock: Clock,
  ) {}

  record(event: AuditEvent): void {
    const key = `${event.principal} ${event.toolName} ${event.error}`;
    const sample = this.samples.get(key) ?? { bucket: new TokenBucket() };
    this.samples.set(key, sample);
    sample.waiting = { event, attempts: (sample.waiting?.attempts ?? 0) + 1 };
    if (sample.bucket.take(ROWS_PER_MINUTE, this.clock.now()) === 0) this.write(sample);
  }

  /** Accounts for the end of a flood, which no later attempt will. */
  flush(): void {
    for (const sample of this.samples.values()) this.write(sample);
  }

  private write(sample: Sample): void {
    if (!sample.waiting) return;
    const { event, attempts } = sample.waiting;
    sample.waiting = undefined;
    this.audit.record({ ...event, parameters: { attempts } });
  }
}
