import { isAdmin } from "@/lib/kernel/base/actor";
import type { Clock } from "@/lib/kernel/base/clock";
import { DAY_MS } from "@/lib/kernel/base/time";
import type { ConcernSource } from "@/lib/kernel/operations/attention";

/** Tells administrators that calls have waited on the embedded `local`, until a day has none. */
export class LocalWaits {
  private count = 0;
  private lastAt = -Infinity;

  constructor(private readonly clock: Clock) {}

  note(): void {
    this.count = this.isRecent() ? this.count + 1 : 1;
    this.lastAt = this.clock.now();
  }

  readonly concerns: ConcernSource = (reader) => {
    if (!isAdmin(reader) || !this.isRecent()) return [];
    const calls = this.count === 1 ? "A call" : `${this.count} calls`;
    return [
      {
        kind: "local_waits",
        severity: "warning",
        title: `${calls} to "local" waited over a second behind another statement`,
        detail:
          "The embedded database runs one statement at a time. To move it to a PostgreSQL server, " +
          "run portico backup, set PORTICO_LOCAL_DATABASE_URL, and run portico restore --replace.",
        at: new Date(this.lastAt).toISOString(),
        page: "/admin/connections",
      },
    ];
  };

  private isRecent(): boolean {
    return this.clock.now() - this.lastAt < DAY_MS;
  }
}
