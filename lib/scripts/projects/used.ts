// The tools and connections that each version has really used.
//
// A source may keep a name in a variable or leave it to the default, and personas, secrets and the
// default all change. What a version read stays in its logs and results, so this record stays too.
import type { Database } from "@/lib/kernel/db/database";
import type { Use } from "@/lib/platform/tool";
import type { ScriptVersion } from "../types";

export interface Used {
  tools: string[];
  connections: string[];
  /** False for a version that may have run before Portico kept this record. */
  isComplete: boolean;
}

const COLUMNS = { tool: "used_tools", connection: "used_connections" };

export class UsedStore {
  /** The writes that this process has begun. A finished one is `undefined`. */
  private readonly noted = new WeakMap<
    ScriptVersion,
    Record<Use, Map<string, Promise<void> | undefined>>
  >();

  constructor(private readonly db: Database) {}

  /** Await it before the call, so that no result is ever stored ahead of its record. */
  note(version: ScriptVersion, kind: Use, name: string): Promise<void> | undefined {
    let noted = this.noted.get(version);
    if (!noted) this.noted.set(version, (noted = { tool: new Map(), connection: new Map() }));
    const writes = noted[kind];
    if (writes.has(name)) return writes.get(name);
    const column = COLUMNS[kind];
    const write = this.db.pool
      .query(
        `UPDATE script_versions SET ${column} = array_append(${column}, $3::text)
         WHERE script_id = $1 AND number = $2 AND array_position(${column}, $3::text) IS NULL`,
        [version.scriptId, version.number, name],
      )
      .then(
        () => void writes.set(name, undefined),
        (error: unknown) => {
          writes.delete(name);
          throw error;
        },
      );
    writes.set(name, write);
    return write;
  }

  /** Never cached, since any replica may add to it at any time. */
  async read({ scriptId, number }: ScriptVersion): Promise<Used> {
    const row = await this.db.prisma.scriptVersion.findUnique({
      where: { scriptId_number: { scriptId, number } },
      select: { usedTools: true, usedConnections: true, usesRecorded: true },
    });
    return {
      tools: row?.usedTools ?? [],
      connections: row?.usedConnections ?? [],
      isComplete: row?.usesRecorded ?? false,
    };
  }
}
