import type { Clock } from "@/lib/kernel/base/clock";
import { PorticoError } from "@/lib/kernel/base/errors";
import type { Database } from "@/lib/kernel/db/database";
import type { Output } from "@/lib/kernel/db/generated/client";
import type { Queryable } from "@/lib/platform/step";
import type { OutputFormat, OutputView } from "../schemas";

const CHUNK_BYTES = 512 * 1024;
const UNIQUE_VIOLATION = "23505";
const BY_KEY = "script_id = $1 AND name = $2 AND version = $3";

export const OUTPUT_FIELDS = {
  scriptId: true,
  name: true,
  version: true,
  runId: true,
  format: true,
  size: true,
  createdAt: true,
} as const;

export type StoredOutput = Omit<Output, "complete">;

interface NewOutput {
  scriptId: string;
  runId: string;
  name: string;
  format: OutputFormat;
  content: Buffer;
}

export function toOutputView(output: StoredOutput): OutputView {
  const { scriptId, name, version } = output;
  const encoded = encodeURIComponent(name);
  return {
    name,
    version,
    format: output.format as OutputFormat,
    size: output.size,
    run_id: output.runId,
    created_at: output.createdAt.toISOString(),
    download_url: `/api/v1/portal/scripts/${scriptId}/outputs/${encoded}?version=${version}`,
    view_url: `/outputs/${scriptId}/${encoded}?version=${version}`,
  };
}

/** The versions of scripts' named outputs. It checks no one's access. */
export class OutputStore {
  constructor(
    private readonly db: Database,
    private readonly clock: Clock,
  ) {}

  /** Nobody is shown it until `complete`. */
  async add(output: NewOutput): Promise<StoredOutput> {
    const { pool } = this.db;
    const { content, ...fields } = output;
    const createdAt = new Date(this.clock.now());
    const version = await this.reserveVersion(output, createdAt);
    const key = [output.scriptId, output.name, version];
    for (let position = 0; position < content.length; position += CHUNK_BYTES) {
      await pool.query(
        `INSERT INTO script_output_chunks (script_id, name, version, position, bytes)
         VALUES ($1, $2, $3, $4, $5)`,
        [...key, position, content.subarray(position, position + CHUNK_BYTES)],
      );
    }
    return { ...fields, version, size: content.length, createdAt };
  }

  async complete(db: Queryable, { scriptId, name, version }: StoredOutput): Promise<void> {
    const key = [scriptId, name, version];
    await db.query(`UPDATE script_outputs SET complete = true WHERE ${BY_KEY}`, key);
  }

  /** Without a version, the newest. */
  async get(scriptId: string, name: string, version?: number): Promise<StoredOutput> {
    const output = await this.db.prisma.output.findFirst({
      where: { scriptId, name, version, complete: true },
      select: OUTPUT_FIELDS,
      orderBy: { version: "desc" },
    });
    if (output) return output;
    const which = version === undefined ? "" : `version ${version} of an `;
    throw new PorticoError("not_found", `This script has no ${which}output named "${name}".`);
  }

  /** The script's version that made it. Once its run has been swept, every one that may have. */
  async makersOf({ scriptId, runId, createdAt }: StoredOutput): Promise<number[]> {
    const { run, scriptVersion } = this.db.prisma;
    const maker =
      runId && (await run.findUnique({ where: { id: runId }, select: { version: true } }));
    if (maker) return [maker.version];
    const where = { scriptId, createdAt: { lte: createdAt } };
    const earlier = await scriptVersion.findMany({ where, select: { number: true } });
    return earlier.map(({ number }) => number);
  }

  /** One that this run stored. Without a version, its last of that name. */
  ofRun(runId: string, name: string, version?: number): Promise<StoredOutput | null> {
    return this.db.prisma.output.findFirst({
      where: { runId, name, version, complete: true },
      select: OUTPUT_FIELDS,
      orderBy: { version: "desc" },
    });
  }

  /** The newest version of each output, by name. */
  async newest(scriptId: string, after: string | undefined, take: number): Promise<StoredOutput[]> {
    const groups = await this.db.prisma.output.groupBy({
      by: ["name"],
      where: { scriptId, name: { gt: after }, complete: true },
      _max: { version: true },
      orderBy: { name: "asc" },
      take,
    });
    return this.db.prisma.output.findMany({
      where: {
        scriptId,
        OR: groups.map(({ name, _max }) => ({ name, version: _max.version ?? 0 })),
      },
      select: OUTPUT_FIELDS,
      orderBy: { name: "asc" },
    });
  }

  /** Newest first. */
  versions(
    scriptId: string,
    name: string,
    before: number | undefined,
    take: number,
  ): Promise<StoredOutput[]> {
    return this.db.prisma.output.findMany({
      where: { scriptId, name, version: { lt: before }, complete: true },
      select: OUTPUT_FIELDS,
      orderBy: { version: "desc" },
      take,
    });
  }

  content({ scriptId, name, version, size }: StoredOutput): ReadableStream<Uint8Array> {
    let position = 0;
    const pull = async (controller: ReadableStreamDefaultController<Uint8Array>): Promise<void> => {
      if (position >= size) return controller.close();
      const { rows } = await this.db.pool.query<{ bytes: Buffer }>(
        `SELECT bytes FROM script_output_chunks WHERE ${BY_KEY} AND position = $4`,
        [scriptId, name, version, position],
      );
      if (!rows[0]) throw new Error("The output was deleted while it was being read");
      position += rows[0].bytes.length;
      controller.enqueue(rows[0].bytes);
    };
    return new ReadableStream({ pull }, { highWaterMark: 0 });
  }

  /** Drops the versions whose runs have gone, but for the newest, which `publish_data` builds on. */
  sweep(): Promise<unknown> {
    return this.db.pool.query(`
      DELETE FROM script_outputs old WHERE run_id IS NULL AND (NOT complete OR EXISTS (
        SELECT FROM script_outputs newer
        WHERE (newer.script_id, newer.name) = (old.script_id, old.name)
          AND newer.complete AND newer.version > old.version))`);
  }

  private async reserveVersion(output: NewOutput, createdAt: Date): Promise<number> {
    const { scriptId, name, runId, format, content } = output;
    for (;;) {
      try {
        const { rows } = await this.db.pool.query(
          `INSERT INTO script_outputs (script_id, name, version, run_id, format, size, created_at)
           VALUES ($1, $2, 1 + coalesce(
             (SELECT max(version) FROM script_outputs WHERE script_id = $1 AND name = $2), 0),
             $3, $4, $5, $6)
           RETURNING version`,
          [scriptId, name, runId, format, content.length, createdAt],
        );
        return (rows[0] as { version: number }).version;
      } catch (error) {
        // Another run took that number at the same moment.
        if ((error as { code?: string }).code !== UNIQUE_VIOLATION) throw error;
      }
    }
  }
}
