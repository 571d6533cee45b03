import type { Clock } from "@/lib/base/clock";
import { PorticoError } from "@/lib/base/errors";
import type { Database } from "@/lib/db/database";
import type { Output } from "@/lib/db/generated/client";
import type { OutputFormat, OutputView } from "../schemas";

/** Small enough that a download never holds the database, or much memory, for long. */
const CHUNK_BYTES = 4 * 1024 * 1024;
const UNIQUE_VIOLATION = "23505";

export const OUTPUT_FIELDS = {
  scriptId: true,
  name: true,
  version: true,
  runId: true,
  format: true,
  size: true,
  createdAt: true,
} as const;

export type StoredOutput = Omit<Output, "content">;

export interface NewOutput {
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

  async add({ scriptId, runId, name, format, content }: NewOutput): Promise<StoredOutput> {
    const createdAt = new Date(this.clock.now());
    for (;;) {
      try {
        const { rows } = await this.db.pool.query<{ version: number }>(
          `INSERT INTO script_outputs (script_id, name, version, run_id, format, size, content, created_at)
           VALUES ($1, $2, 1 + coalesce(
             (SELECT max(version) FROM script_outputs WHERE script_id = $1 AND name = $2), 0),
             $3, $4, $5, $6, $7)
           RETURNING version`,
          [scriptId, name, runId, format, content.length, content, createdAt],
        );
        const [{ version }] = rows as [{ version: number }];
        return { scriptId, name, version, runId, format, size: content.length, createdAt };
      } catch (error) {
        // Another run took that version number at the same moment.
        if ((error as { code?: string }).code !== UNIQUE_VIOLATION) throw error;
      }
    }
  }

  /** Without a version, the newest. */
  async get(scriptId: string, name: string, version?: number): Promise<StoredOutput> {
    const output = await this.db.prisma.output.findFirst({
      where: { scriptId, name, version },
      select: OUTPUT_FIELDS,
      orderBy: { version: "desc" },
    });
    if (output) return output;
    const which = version === undefined ? "" : `version ${version} of an `;
    throw new PorticoError("not_found", `This script has no ${which}output named "${name}".`);
  }

  /** The newest version of each output, by name. */
  async newest(scriptId: string, after: string | undefined, take: number): Promise<StoredOutput[]> {
    const groups = await this.db.prisma.output.groupBy({
      by: ["name"],
      where: { scriptId, name: { gt: after } },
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
      where: { scriptId, name, version: { lt: before } },
      select: OUTPUT_FIELDS,
      orderBy: { version: "desc" },
      take,
    });
  }

  content({ scriptId, name, version, size }: StoredOutput): ReadableStream<Uint8Array> {
    let offset = 0;
    const pull = async (controller: ReadableStreamDefaultController<Uint8Array>): Promise<void> => {
      if (offset >= size) return controller.close();
      const { rows } = await this.db.pool.query<{ chunk: Buffer }>(
        `SELECT substring(content FROM $4::int FOR ${CHUNK_BYTES}) AS chunk FROM script_outputs
         WHERE script_id = $1 AND name = $2 AND version = $3`,
        [scriptId, name, version, offset + 1],
      );
      if (!rows[0]) throw new Error("The output was deleted while it was being read");
      controller.enqueue(rows[0].chunk);
      offset += CHUNK_BYTES;
    };
    return new ReadableStream({ pull }, { highWaterMark: 0 });
  }
}
