import type { z } from "zod";
import type { Transaction } from "@/lib/kernel/db/database";
import type { Precondition } from "@/lib/kernel/db/precondition";
import type { ConfigCache, Revisions } from "@/lib/kernel/db/revisions";

/** One named document of settings. Its schema's defaults are the value until one is saved. */
export class SettingsSection<Value> {
  private readonly cache: ConfigCache<Value>;

  constructor(
    private readonly name: string,
    private readonly schema: z.ZodType<Value>,
    client: Transaction,
    private readonly revisions: Revisions,
  ) {
    this.cache = revisions.cache(["settings"], () => this.read(client), 1);
  }

  get(): Promise<Value> {
    return this.cache.get(this.name);
  }

  put(value: Value, precondition?: Precondition): Promise<void> {
    return this.revisions.write(["settings"], async (tx) => {
      await precondition?.(tx);
      await this.write(tx, value);
    });
  }

  /** For a transaction of the caller's own; `get` must not be used inside one. */
  async read(tx: Transaction): Promise<Value> {
    const row = await tx.setting.findUnique({ where: { section: this.name } });
    return this.schema.parse(row ? JSON.parse(row.value) : {});
  }

  /** For a `revisions.write` of the caller's own, whose topics include `settings`. */
  async write(tx: Transaction, value: Value): Promise<void> {
    const data = { value: JSON.stringify(value) };
    await tx.setting.upsert({
      where: { section: this.name },
      create: { section: this.name, ...data },
      update: data,
    });
  }
}
