import { z } from "zod";
import { messageOf } from "@/lib/kernel/base/errors";
import type { Data } from "@/lib/kernel/data/data";
import { dictOf } from "@/lib/kernel/data/dict";
import { toPlain } from "@/lib/kernel/data/json";
import type { HostAnswer } from "../sandbox/contract";
import { FILE_CALLS } from "./file-calls";
import { type CallContext, type HostCall, hostCall } from "./host-call";
import { OUTSIDE_CALLS } from "./outside-calls";

const level = z.enum([
  "debug",
  "info",
  "notice",
  "warning",
  "error",
  "critical",
  "alert",
  "emergency",
]);

const CALLS = new Map<string, HostCall>(
  Object.entries({
    ...FILE_CALLS,
    ...OUTSIDE_CALLS,
    argv: async (_, { access }) => access.argv,
    environment: async (_, { access }) => dictOf(Object.entries(access.environment)),
    transport: async (_, { transport }) => transport,
    request: async (_, { request }) => request?.httpRequest?.() ?? null,
    log: hostCall(z.tuple([level, z.json()]), (args, { request }) => request?.log?.(...args)),
    progress: hostCall(
      z.tuple([z.number(), z.number().nullable(), z.string().nullable()]),
      ([done, total, message], { request }) =>
        request?.progress?.(done, total ?? undefined, message ?? undefined),
    ),
  } satisfies Record<string, HostCall>),
);

/** Does what a module of `sandbox/python` asked for. */
export async function answerCall(
  name: string,
  args: Data,
  context: CallContext,
): Promise<HostAnswer> {
  try {
    const call = CALLS.get(name);
    if (!call) throw new Error(`The server has no call named ${name}.`);
    return { value: (await call(toPlain(args), context)) ?? null };
  } catch (error) {
    const { code, errno } = error as NodeJS.ErrnoException;
    // Node's numbers are the system's, negated.
    return { code: String(code), errno: errno ? Math.abs(errno) : null, message: messageOf(error) };
  }
}
