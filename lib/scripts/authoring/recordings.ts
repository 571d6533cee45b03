import { randomUUID } from "node:crypto";
import type { Sealer } from "@/lib/access/secrets/sealer";
import type { Actor } from "@/lib/kernel/base/actor";
import type { Clock } from "@/lib/kernel/base/clock";
import { PorticoError } from "@/lib/kernel/base/errors";
import { DAY_MS } from "@/lib/kernel/base/time";
import { decodeData, encodeData } from "@/lib/kernel/data/encoding";
import type { Database, Transaction } from "@/lib/kernel/db/database";
import type { ScriptRecording } from "@/lib/kernel/db/generated/client";
import type { Recording, Script } from "../types";
import type { Authority } from "../projects/authority";

const UNKEPT_LIFETIME_MS = 7 * DAY_MS;
const UNKEPT_PER_MAKER = 100;

/**
 * A recording holds what its maker was allowed to read, so it is theirs alone. Once a saved test
 * names it, it belongs to the script, and to each editor who could have made its calls. What is
 * stored here has been through `keptRecording`.
 */
export class Recordings {
  constructor(
    private readonly db: Database,
    private readonly sealer: Sealer,
    private readonly clock: Clock,
    private readonly authority: Pick<Authority, "mayReplay">,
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
    const sealed = this.seal(scriptId, id, recording);
    await scriptRecording.create({ data: { ...mine, id, createdAt, sealed } });
    const oldest = await scriptRecording.findMany({
      where: mine,
      orderBy: { createdAt: "desc" },
      skip: UNKEPT_PER_MAKER,
      select: { id: true },
    });
    if (oldest.length > 0) await scriptRecording.deleteMany({ where: { ...mine, OR: oldest } });
    return id;
  }

  async read(reader: Actor, scriptId: string, id: string): Promise<Recording | undefined> {
    if (id.includes("\0")) return undefined;
    const row = await this.db.prisma.scriptRecording.findFirst({
      where: { id, scriptId, OR: [{ kept: true }, { makerId: reader.userId }] },
    });
    if (!row) return undefined;
    const recording = this.open(row);
    if (await this.authority.mayReplay(reader, scriptId, row.makerId, recording)) return recording;
    throw new PorticoError(
      "forbidden",
      `The recording ${id} holds results that your personas do not reach. Have someone who reaches them make this change, or give the test stubs in its place.`,
    );
  }

  /** Makes what a saved source's tests replayed part of its script. */
  async keep(
    tx: Transaction,
    saver: Actor,
    scriptId: string,
    replayed: ReadonlyMap<string, Recording>,
  ): Promise<void> {
    for (const [id, recording] of replayed) {
      const kept = { kept: true, sealed: this.seal(scriptId, id, recording) };
      await tx.scriptRecording.upsert({
        where: { scriptId_id: { scriptId, id } },
        create: { ...kept, id, scriptId, makerId: saver.userId },
        update: kept,
      });
    }
  }

  /** The kept recordings that a script's current source names. */
  async namedBy({ id: scriptId, version }: Script): Promise<Map<string, Recording>> {
    const rows = await this.db.prisma.scriptRecording.findMany({ where: { scriptId, kept: true } });
    const named = rows.filter(({ id }) => version.source.includes(id));
    return new Map(named.map((row) => [row.id, this.open(row)]));
  }

  async forgetMaker(tx: Transaction, makerId: string): Promise<void> {
    await tx.scriptRecording.deleteMany({ where: { makerId, kept: false } });
  }

  async sweep(now: Date): Promise<void> {
    const createdAt = { lt: new Date(now.getTime() - UNKEPT_LIFETIME_MS) };
    await this.db.prisma.scriptRecording.deleteMany({ where: { kept: false, createdAt } });
  }

  private seal(scriptId: string, id: string, recording: Recording): Uint8Array<ArrayBuffer> {
    return this.sealer.seal("script_recordings", `${scriptId}/${id}`, encodeData(recording));
  }

  private open({ scriptId, id, sealed }: ScriptRecording): Recording {
    if (sealed)
      return decodeData<Recording>(
        this.sealer.open("script_recordings", `${scriptId}/${id}`, sealed),
      );
    throw new PorticoError(
      "unavailable",
      "This recording is being upgraded. Try again in a moment.",
    );
  }
}
