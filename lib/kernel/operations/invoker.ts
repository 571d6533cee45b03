import type { z } from "zod";
import type { Actor } from "@/lib/kernel/base/actor";
import { PorticoError } from "@/lib/kernel/base/errors";
import { AuditNotes } from "./audit-notes";
import { preconditionFor } from "./editable";
import type {
  AnyOperation,
  Operation,
  OperationContext,
  OperationTable,
  RouteKey,
} from "./operation";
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
  /** The path's parameters, the `audited` fields and the notes: other input may hold a secret. */
  target: Record<string, unknown>;
  durationMs: number;
  error?: unknown;
}

export function pathParameters(route: string): string[] {
  return Array.from(route.matchAll(/\{(\w+)\}/g), (match) => match[1] ?? "");
}

type RouteOf<Table> = keyof Table & RouteKey;

/** For a table whose routes are known only at run time, any fields. */
type InputOf<Called extends AnyOperation> = z.input<Called["input"]> & Record<string, unknown>;

/** Calls operations for one actor. */
export type Caller<Table extends OperationTable = OperationTable> = <Route extends RouteOf<Table>>(
  route: Route,
  input: InputOf<Table[Route]>,
) => Promise<z.output<Table[Route]["output"]>>;

/**
 * The one way to call an operation, so that every surface gets the same checks. `Table` holds the
 * operations that its user knows of, and gives each route the types of its input and its answer.
 */
export class Invoker<Table extends OperationTable = OperationTable> {
  constructor(
    private readonly guard: OperationGuard,
    readonly table: Table,
  ) {}

  /** Adds operations, and gives this same invoker with their types too. */
  add<More extends OperationTable>(operations: More): Invoker<Table & More> {
    Object.assign(this.table, operations);
    return this as unknown as Invoker<Table & More>;
  }

  callerFor(actor: Actor, context: OperationContext): Caller<Table> {
    return (route, input) => this.invoke(route, input, actor, context);
  }

  mutates(route: RouteKey): boolean {
    return this.table[route]?.mutates ?? !route.startsWith("GET ");
  }

  /** Whether `invoke` would get as far as the input. */
  async permits(route: RouteKey, actor: Actor): Promise<boolean> {
    const permission = this.table[route]?.permission ?? "anyone";
    try {
      if (permission !== "anyone") await this.guard.authorize(actor, permission, false);
      return true;
    } catch (error) {
      if (error instanceof PorticoError && error.code === "forbidden") return false;
      throw error;
    }
  }

  invoke<Route extends RouteOf<Table>>(
    route: Route,
    input: InputOf<Table[Route]>,
    actor: Actor | null,
    context: OperationContext,
  ): Promise<z.output<Table[Route]["output"]>>;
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
    const notes = new AuditNotes();
    let error: unknown;
    try {
      await this.guard.authorize(actor, operation.permission, this.mutates(route));
      const parsed = parseOperationInput(route, operation, input);
      const { conditions = {}, ...rest } = context;
      const precondition = this.mutates(route)
        ? notes.watching(
            operation.edits,
            parsed,
            preconditionFor(operation.edits, parsed, conditions),
          )
        : undefined;
      const answer = await operation.run(parsed, actor, {
        ...rest,
        precondition,
        note: notes.note,
      });
      if (this.mutates(route)) notes.written(operation.shows?.audited?.(answer));
      const failure = operation.failureIn?.(answer);
      if (failure !== undefined) error = new PorticoError("unavailable", failure);
      return answer;
    } catch (thrown) {
      error = thrown;
      throw thrown;
    } finally {
      if (this.mutates(route)) {
        const kept = [...pathParameters(route), ...(operation.audited ?? [])];
        const target = Object.fromEntries(
          kept.map((name) => [name, operation.abridged?.[name]?.(input[name]) ?? input[name]]),
        );
        const durationMs = performance.now() - startedAt;
        this.guard.record({
          route,
          actor,
          requestId: context.requestId,
          target: { ...target, ...notes.facts },
          durationMs,
          error,
        });
      }
    }
  }
}
