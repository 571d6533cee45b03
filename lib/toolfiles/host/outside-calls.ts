// Programs and the network: the two ways out that `--allowed-paths` cannot limit.
import { spawn } from "node:child_process";
import { once } from "node:events";
import os from "node:os";
import { z } from "zod";
import { messageOf } from "@/lib/kernel/base/errors";
import { dictOf } from "@/lib/kernel/data/dict";
import type { Access } from "./access";
import { allowedPath } from "./allowed-paths";
import { textOrBytes } from "./file-calls";
import { type HostCall, hostCall } from "./host-call";
import { MAX_TRANSFER_BYTES, systemError, tooMuch } from "./system-error";

const text = z.string();
const strings = z.record(text, text);
const seconds = z.number().positive().max(86_400).nullable();

function requireLibrary(access: Access, name: string): void {
  const reason = access.withheld.get(name);
  if (reason) throw systemError("EACCES", `${name} is not available: ${reason}`);
}

async function collect(stream: AsyncIterable<Uint8Array>, what: string): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of stream) {
    if ((size += chunk.length) > MAX_TRANSFER_BYTES) throw tooMuch(what);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** Runs `work` with a signal that also aborts after `timeout` seconds. */
async function within<Result>(
  timeout: number | null,
  stopped: AbortSignal,
  work: (signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  const late = timeout === null ? undefined : AbortSignal.timeout(Math.ceil(timeout * 1000));
  try {
    return await work(late ? AbortSignal.any([stopped, late]) : stopped);
  } catch (error) {
    throw late?.aborted ? systemError("ETIMEDOUT", `No answer in ${timeout} seconds`) : error;
  }
}

const runProgram = hostCall(
  z.tuple([
    z.tuple([text], text),
    text.nullable(),
    strings.nullable(),
    textOrBytes.nullable(),
    seconds,
  ]),
  async ([[program, ...args], folder, env, input, timeout], { access, signal: stopped }) => {
    requireLibrary(access, "subprocess");
    const child = spawn(program, args, {
      cwd: folder ? await allowedPath(access.folders, folder) : undefined,
      env: (env ?? { PATH: process.env.PATH, ...access.environment }) as NodeJS.ProcessEnv,
      // A group of its own, so that stopping it also stops what it started.
      detached: true,
    });
    child.stdin.on("error", () => {}).end(input ?? "");
    try {
      const [stdout, stderr] = await within(timeout, stopped, (signal) =>
        Promise.all([
          collect(child.stdout, "The program's output"),
          collect(child.stderr, "The program's output"),
          once(child, "close", { signal }),
        ]),
      );
      return [
        child.exitCode ?? -os.constants.signals[child.signalCode ?? "SIGKILL"],
        stdout,
        stderr,
      ];
    } catch (error) {
      if (child.pid) killGroup(child.pid);
      throw error;
    }
  },
);

function killGroup(leader: number): void {
  try {
    process.kill(-leader, "SIGKILL");
  } catch {
    // It has ended by itself.
  }
}

const sendRequest = hostCall(
  z.tuple([
    text,
    z.url({ protocol: /^https?$/ }),
    strings,
    textOrBytes.nullable(),
    seconds,
    z.boolean(),
  ]),
  ([method, url, headers, body, timeout, follow], { access, signal: stopped }) => {
    requireLibrary(access, "requests");
    return within(timeout, stopped, async (signal) => {
      const redirect = follow ? "follow" : "manual";
      const init: RequestInit = {
        method,
        headers,
        body: body as BodyInit | null,
        redirect,
        signal,
      };
      const response = await fetch(url, init).catch((error: Error) => {
        throw systemError("ECONNECT", messageOf(error.cause ?? error));
      });
      const stream = response.body as AsyncIterable<Uint8Array> | null;
      const content = stream ? await collect(stream, "The answer") : new Uint8Array();
      return [
        response.url,
        response.status,
        response.statusText,
        dictOf(response.headers),
        content,
      ];
    });
  },
);

export const OUTSIDE_CALLS: Record<string, HostCall> = { spawn: runProgram, fetch: sendRequest };
