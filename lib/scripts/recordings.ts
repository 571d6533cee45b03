import { randomUUID } from "node:crypto";
import type { Actor } from "@/lib/base/actor";
import type { Clock } from "@/lib/base/clock";
import { decodeData, encodeData } from "@/lib/data/encoding";
import type { Database, Transaction } from "@/lib/db/database";
import type { Recording } from "./types";

const UNKEPT_LIFETIME_MS = 7 * 24 * 60 * 60 * 1000;
const UNKEPT_PER_MAKER = 100;

/**
 * A recording holds what its maker was allowed to read, so it is theirs alone. Once a saved test
 * names it, it belongs to the script.
 */
export class Recordings {
  constructor(
    private readonly db: Database,
    private readonly clock: Clock,
  ) {}

  async add(
    maker: Actor,
    scriptId: string,
    recording: Recording,
    id: string = randomUUID(),
  ): Promise<string> {
    const { scriptRecording } = this.db.prisma;
    const mine = { scriptId, makerId: maker.userId, kept: false };
    const createdAt = new Date(this.clock.now());
    await scriptRecording.create({ data: { ...mine, id, createdAt, body: encodeData(recording) } });
    const oldest = await scriptRecording.findMany({
      where: mine,
      orderBy: { createdAt: "desc" },
      skip: UNKEPT_PER_MAKER,
      select: { id: true },
    });
    if (oldest.length > 0) await scriptRecording.deleteMany({ where: { ...mine, OR: oldest } });
    return id;
  }

  async read(reader: Actor, scriptId: string, id: string): Promise<Recording | null> {
    if (id.includes("\0")) return null;
    const row = await this.db.prisma.scriptRecording.findFirst({
      where: { id, scriptId, OR: [{ kept: true }, { makerId: reader.userId }] },
    });
    return row && decodeData<Recording>(row.body);
  }

  async keep(tx: Transaction, ids: readonly string[]): Promise<void> {
    if (ids.length === 0) return;
    await tx.scriptRecording.updateMany({ where: { id: { in: [...ids] } }, data: { kept: true } });
  }

  async sweep(now: Date): Promise<void> {
    const createdAt = { lt: new Date(now.getTime() - UNKEPT_LIFETIME_MS) };
    await this.db.prisma.scriptRecording.deleteMany({ where: { kept: false, createdAt } });
  }
}
