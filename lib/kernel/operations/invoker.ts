import type { Actor } from "@/lib/kernel/base/actor";
import { PorticoError } from "@/lib/kernel/base/errors";
import type { Operation, OperationContext, OperationTable, RouteKey } from "./operation";
import { parseOperationInput } from "./parse-input";

/** What the invoker needs from the layers above it. */
export interface OperationGuard {
  /** Throws `forbidden` unless `actor` holds `permission`. */
  authorize(actor: Actor, permission: Operation["permission"], mutates: boolean): Promise<void>;
  /** Audits an operation that mutates, whether it succeeded or not. */
  record(entry: OperationRecord): void;
}

export interface OperationRecord {
  route: RouteKey;
  actor: Actor;
  requestId: string;
  /** The path's parameters and the `audited` fields: the rest of an input may hold a secret. */
  target: Record<string, unknown>;
  durationMs: number;
  error?: unknown;
}

export function pathParameters(route: string): string[] {
  return Array.from(route.matchAll(/\{(\w+)\}/g), (match) => match[1] ?? "");
}

/** The one way to call an operation, so that every surface gets the same checks. */
export class Invoker {
  readonly table: OperationTable = {};

  constructor(private readonly guard: OperationGuard) {}

  /** Operations are added once all are built, since some features call those of the others. */
  add(operations: OperationTable): void {
    Object.assign(this.table, operations);
  }

  mutates(route: RouteKey): boolean {
    return this.table[route]?.mutates ?? !route.startsWith("GET ");
  }

  async invoke(
    route: RouteKey,
    input: Record<string, unknown>,
    actor: Actor | null,
    context: OperationContext,
  ): Promise<unknown> {
    const operation = this.table[route];
    if (!operation) throw new PorticoError("not_found", "There is no such operation.");
    if (operation.permission === "anyone") {
      return operation.run(parseOperationInput(route, operation, input), context);
    }
    if (!actor) throw new PorticoError("unauthenticated", "Sign in, or send an API key.");

    const startedAt = performance.now();
    let error: unknown;
    try {
      await this.guard.authorize(actor, operation.permission, this.mutates(route));
      return await operation.run(parseOperationInput(route, operation, input), actor, context);
    } catch (thrown) {
      error = thrown;
      throw thrown;
    } finally {
      if (this.mutates(route)) {
        const kept = [...pathParameters(route), ...(operation.audited ?? [])];
        const target = Object.fromEntries(kept.map((name) => [name, input[name]]));
        const durationMs = performance.now() - startedAt;
        this.guard.record({
          route,
          actor,
          requestId: context.requestId,
          target,
          durationMs,
          error,
        });
      }
    }
  }
}
