import { PorticoError } from "@/lib/kernel/base/errors";
import type { Database, Transaction } from "@/lib/kernel/db/database";
import type { Precondition } from "@/lib/kernel/db/precondition";
import type { ConfigCache, Revisions } from "@/lib/kernel/db/revisions";
import { BUILT_IN_PERSONAS, type Persona, Policy } from "./policy";

export function isBuiltIn(name: string): boolean {
  return BUILT_IN_PERSONAS.some((persona) => persona.name === name);
}

export function noSuchPersona(): PorticoError {
  return new PorticoError("not_found", "There is no such persona.");
}

export async function readPolicy(tx: Transaction): Promise<Policy> {
  const personas = new Map(BUILT_IN_PERSONAS.map((persona) => [persona.name, persona]));
  for (const row of await tx.persona.findMany({ orderBy: { name: "asc" } })) {
    personas.set(row.name, {
      name: row.name,
      description: row.description,
      roles: row.roles,
      tools: { allow: row.allowTools, deny: row.denyTools },
      connections: { allow: row.allowConnections, deny: row.denyConnections },
    });
  }
  return new Policy([...personas.values()]);
}

export class Personas {
  private readonly cache: ConfigCache<Policy>;

  constructor(
    db: Database,
    private readonly revisions: Revisions,
  ) {
    this.cache = revisions.cache(["identity"], () => readPolicy(db.prisma), 1);
  }

  /** As fresh as the last `revisions.fresh()`. It is the same object until something changes. */
  policy(): Promise<Policy> {
    return this.cache.get("policy");
  }

  async put(
    { name, description, roles, tools, connections }: Persona,
    precondition?: Precondition,
  ): Promise<void> {
    const data = {
      description,
      roles,
      allowTools: tools.allow,
      denyTools: tools.deny,
      allowConnections: connections.allow,
      denyConnections: connections.deny,
    };
    await this.revisions.write(["identity"], async (tx) => {
      await precondition?.(tx);
      await tx.persona.upsert({ where: { name }, create: { name, ...data }, update: data });
    });
  }

  async delete(name: string, precondition?: Precondition): Promise<void> {
    if (isBuiltIn(name)) {
      const message = "A built-in persona cannot be deleted. Take its roles away instead.";
      throw new PorticoError("conflict", message);
    }
    await this.revisions.write(["identity"], async (tx) => {
      await precondition?.(tx);
      const { count } = await tx.persona.deleteMany({ where: { name } });
      if (count === 0) throw noSuchPersona();
    });
  }
}
