import path from "node:path";
import { z } from "zod";
import { messageOf, StartError } from "@/lib/kernel/base/errors";
import type { Data } from "@/lib/kernel/data/data";
import { toPlain } from "@/lib/kernel/data/json";
import type { Asker } from "../host/host-call";
import { checkDeclared } from "../metadata";
import { findModuleFile, readTextWithin } from "../read-files";
import type { FileCode, FileRunner } from "../runner";

const text = z.string();
const routePath = text.startsWith("/");
const handler = z.union([text, z.object({ file: text, name: text })]);

const registration = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("route"), path: routePath, methods: z.array(text), handler }),
  z.object({ kind: z.literal("static"), path: routePath, directory: text }),
  z.object({ kind: z.enum(["middleware", "not_found"]), handler }),
  z.object({ kind: z.enum(["method", "notification"]), name: text, handler }),
  z.object({ kind: z.enum(["tool", "resource", "prompt", "completer"]) }),
]);

/** A function of a file. Each call evaluates the file afresh. */
export type Handler = (argument: Data, asker?: Asker) => Promise<Data>;

/** What the set-up script registered. */
export interface Setup {
  routes: { path: string; methods: string[]; handler: Handler }[];
  statics: { path: string; directory: string }[];
  middleware?: Handler;
  not_found?: Handler;
  method: Map<string, Handler>;
  notification: Map<string, Handler>;
}

/** Runs the set-up script once, and finds the functions that it names. */
export class SetupScript {
  private readonly files = new Map<string, FileCode>();

  constructor(
    private readonly runner: FileRunner,
    private readonly searchPath: readonly string[],
  ) {}

  /** Has handlers read their files again. */
  reload(): void {
    this.files.clear();
  }

  async run(script: string | undefined): Promise<Setup> {
    const setup: Setup = { routes: [], statics: [], method: new Map(), notification: new Map() };
    try {
      for (const entry of script ? await this.evaluate(script) : []) await this.add(setup, entry);
      return setup;
    } catch (error) {
      throw new StartError(`The set-up script failed: ${messageOf(error)}`);
    }
  }

  private async evaluate(script: string): Promise<z.output<typeof registration>[]> {
    const [, module, name] = /^([\w.]+)\.(\w+)$/.exec(script) ?? [];
    const code = name
      ? this.runner.prepare(path.resolve("main.py"), `from ${module} import ${name}\n${name}()\n`)
      : this.code(script);
    const registered = await this.runner.inspect(code, { task: "scan", asMain: true });
    return checkDeclared(script, z.array(registration), toPlain(registered));
  }

  private async add(setup: Setup, entry: z.output<typeof registration>): Promise<void> {
    switch (entry.kind) {
      case "route":
        setup.routes.push({ ...entry, handler: await this.handler(entry.handler, "route") });
        return;
      case "static":
        setup.statics.push(entry);
        return;
      case "middleware":
      case "not_found":
        setup[entry.kind] = await this.handler(entry.handler, "route");
        return;
      case "method":
      case "notification":
        setup[entry.kind].set(entry.name, await this.handler(entry.handler, "method"));
        return;
      case "tool":
      case "resource":
      case "prompt":
        throw new Error(
          `it has @mcp.${entry.kind}, which belongs in a file of the --mcp-tools folder`,
        );
    }
  }

  private locate(reference: string): { file: string; name: string } {
    const dot = reference.lastIndexOf(".");
    const file = dot > 0 && findModuleFile(reference.slice(0, dot), this.searchPath);
    if (file) return { file, name: reference.slice(dot + 1) };
    throw new Error(`no module has the handler "${reference}", in ${this.searchPath.join(", ")}`);
  }

  private async handler(
    reference: z.output<typeof handler>,
    kind: "route" | "method",
  ): Promise<Handler> {
    const { file, name } = typeof reference === "string" ? this.locate(reference) : reference;
    await this.runner.inspect(this.code(file), { task: "check" });
    return async (argument, asker) => {
      const task = { task: "handle", name, kind, argument } as const;
      const { result } = await this.runner.call(this.code(file), task, asker);
      // Middleware that exits has not let the request in.
      if (result.kind !== "value") throw new Error(`${file}: ${name} ended without returning`);
      return result.value;
    };
  }

  private code(file: string): FileCode {
    const code =
      this.files.get(file) ??
      this.runner.prepare(file, readTextWithin("/", file), this.searchPath[0]);
    this.files.set(file, code);
    return code;
  }
}
