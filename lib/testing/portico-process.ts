import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import path from "node:path";
import { packageRoot } from "../kernel/base/paths";
import { ApiCaller } from "./api-caller";

export const PORTICO_BIN = path.join(packageRoot, "bin/portico.js");

type Env = Record<string, string | undefined>;

/** The program sees only the settings that a test gives it, never the developer's own. */
function launch(args: string[], env: Env, bin: string) {
  const { PATH, HOME, TMPDIR } = process.env;
  return spawn(process.execPath, [bin, ...args], { env: { PATH, HOME, TMPDIR, ...env } as any });
}

/** Runs a `portico` command to its end. */
export async function runPortico(args: string[], env: Env = {}, stdin = "", bin = PORTICO_BIN) {
  const child = launch(args, env, bin);
  const output = { stdout: "", stderr: "" };
  child.stdout.setEncoding("utf8").on("data", (text) => (output.stdout += text));
  child.stderr.setEncoding("utf8").on("data", (text) => (output.stderr += text));
  child.stdin.on("error", () => {}).end(stdin);
  const [code] = await once(child, "close");
  return { code, ...output };
}

/** `portico serve` as a process of its own. Whoever starts one stops it. */
export class PorticoProcess extends ApiCaller {
  output = "";
  child!: ChildProcess;

  constructor(
    readonly env: Env,
    readonly args: string[] = [],
    private readonly bin = PORTICO_BIN,
  ) {
    super();
  }

  /** A later start takes the port of the first. */
  async start(): Promise<this> {
    this.output = "";
    const port = this.url ? new URL(this.url).port : "0";
    const child = launch(["serve", "--port", port, ...this.args], this.env, this.bin);
    this.child = child;
    for (const stream of [child.stdout, child.stderr]) {
      stream.setEncoding("utf8").on("data", (text) => (this.output += text));
    }
    this.url = (await this.waitFor(/listening on (http:[^\s"]+)/))[1]!;
    return this;
  }

  get running(): boolean {
    return this.child.exitCode === null && this.child.signalCode === null;
  }

  async waitFor(pattern: RegExp, timeoutMs = 90_000): Promise<RegExpExecArray> {
    const deadline = Date.now() + timeoutMs;
    while (this.running && Date.now() < deadline) {
      const match = pattern.exec(this.output);
      if (match) return match;
      await new Promise((resolve) => setTimeout(resolve, 10));
    }
    throw new Error(`Portico never printed ${pattern}:\n${this.output}`);
  }

  /** Resolves with the exit code. */
  async stop(signal: NodeJS.Signals = "SIGTERM"): Promise<number | null> {
    if (this.running) {
      this.child.kill(signal);
      await once(this.child, "exit");
    }
    return this.child.exitCode;
  }
}
