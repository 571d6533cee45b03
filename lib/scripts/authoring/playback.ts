import { type ErrorCode, PorticoError } from "@/lib/kernel/base/errors";
import type { Data, DataRecord } from "@/lib/kernel/data/data";
import { dictGet, isDict, isList } from "@/lib/kernel/data/dict";
import { fingerprint } from "@/lib/kernel/data/equal";
import { stringifyJson } from "@/lib/kernel/data/json";
import { PLATFORM_TOOLS } from "@/lib/platform/declarations";
import { type CallError, FatalCallError } from "@/lib/engine/executor/job";
import { isTransactionStep } from "@/lib/platform/declarations/sql";
import { SEND_EMAIL } from "@/lib/platform/declarations/email";
import { looselyMatches } from "../keeping/loose-match";
import type { Circumstances } from "../sandbox/contract";
import type { PlatformCall } from "../schemas";
import type { Recording } from "../types";

const SHOWN_CHARACTERS = 600;

/** Ends a script at a call that no stub or recording answers. */
export class UnansweredCall extends FatalCallError {}

interface Stub {
  result: Data;
  error: CallError | null;
  used: boolean;
}

function show({ tool, args }: Pick<PlatformCall, "tool" | "args">): string {
  const text = stringifyJson(args, { lenient: true });
  return `${tool} ${text.length > SHOWN_CHARACTERS ? `${text.slice(0, SHOWN_CHARACTERS)}…` : text}`;
}

/** The code only goes back to the script, so it may be any that a test makes up. */
function failure({ message, code, sqlstate }: CallError): PorticoError {
  return new PorticoError(code as ErrorCode, message, { sqlstate });
}

/** An attached output has another version and address in every run, so only its name is compared. */
function comparable({ tool, args }: Pick<PlatformCall, "tool" | "args">): Data {
  const given = tool === SEND_EMAIL.name && isDict(args) && dictGet(args, "attachments");
  if (!given) return args;
  const attachments = (isList(given) ? given : [given]).map(
    (each) => (isDict(each) && dictGet(each, "name")) || each,
  );
  return { ...(args as DataRecord), attachments };
}

function targetOf({ tool, args }: Pick<PlatformCall, "tool" | "args">): string {
  const field = (name: string): Data => (isDict(args) && dictGet(args, name)) || null;
  return fingerprint([tool, ...["connection", "method", "path", "sql"].map(field)]);
}

function wordsOf(text: string): Set<string> {
  return new Set(text.split(/\W+/));
}

/** Answers platform calls with no live platform: from stubs, then recordings, then stand-ins. */
export class Playback {
  /** The time that the recorded calls which it has given took when they were made. */
  answeredMs = 0;
  /** Whether it has had no answer for a call. */
  missed = false;
  /** By the fingerprint of their tool and arguments, with how many of them have been looked at. */
  private readonly recorded = new Map<string, { calls: PlatformCall[]; next: number }>();
  /** The unspent calls of recordings with stand-ins, each with whether earlier results hold a text. */
  private readonly loose = new Map<PlatformCall, (text: string) => boolean>();
  private readonly spent = new Set<PlatformCall>();
  private readonly outputs: PlatformCall[] = [];
  private readonly stubs = new Map<string, Stub[]>();

  /**
   * Each recorded call answers one call with the same tool and arguments, in any order. This gives
   * the rest of the recording.
   */
  addRecorded({ calls, standIns, ...circumstances }: Recording): Circumstances {
    for (const call of calls) {
      const key = fingerprint([call.tool, comparable(call)]);
      const same = this.recorded.get(key) ?? { calls: [], next: 0 };
      this.recorded.set(key, same);
      same.calls.push(call);
      if (call.tool === "export" || call.tool === "publish_data") this.outputs.push(call);
    }
    const results = standIns ? calls.map(({ result }) => fingerprint(result)) : [];
    // A token is sent in thousands of calls, and is looked for only once.
    const firstGiven = new Map<string, number>();
    const isGivenBefore = (text: string, index: number): boolean => {
      const first = firstGiven.get(text) ?? results.findIndex((each) => each.includes(text));
      firstGiven.set(text, first);
      return first >= 0 && first < index;
    };
    for (const [index, call] of standIns ? calls.entries() : []) {
      this.loose.set(call, (text) => isGivenBefore(text, index));
    }
    return circumstances;
  }

  /** A tool's stubs answer in turn, and the last goes on answering. */
  addStub(tool: string, result: Data, error: CallError | null): void {
    const waiting = (this.stubs.get(tool) ?? []).filter((stub) => !stub.used);
    this.stubs.set(tool, [...waiting, { result, error, used: false }]);
  }

  answer(tool: string, args: Data): Data {
    const stubs = this.stubs.get(tool) ?? [];
    const stub = stubs.find((each) => !each.used) ?? stubs.at(-1);
    if (stub) {
      stub.used = true;
      if (stub.error !== null) throw failure(stub.error);
      return stub.result;
    }
    const wanted = fingerprint([tool, comparable({ tool, args })]);
    const call = this.findExactly(wanted) ?? this.findLoosely(tool, args);
    // A test that stubs the statements has nothing to say about the transaction around them.
    if (!call && isTransactionStep(tool)) return null;
    if (!call) {
      const standIn = PLATFORM_TOOLS.find(({ name }) => name === tool)?.standIn;
      if (standIn !== undefined) return standIn;
      const asked = show({ tool, args });
      const same = this.recorded.get(wanted)?.calls ?? [];
      this.missed = true;
      throw new UnansweredCall(`Nothing answers ${asked}\n${this.whyNot(asked, tool, same)}`);
    }
    this.spent.add(call);
    this.answeredMs += call.duration_ms;
    this.loose.delete(call);
    const { error: message, code = "internal", sqlstate } = call;
    if (message !== undefined) throw failure({ message, code, sqlstate });
    return call.result ?? null;
  }

  /** What a recorded call got that differs from this one only in the values that it sends. */
  resultOfSimilar(tool: string, args: Data): Data | undefined {
    const target = targetOf({ tool, args });
    for (const { calls } of this.recorded.values()) {
      const similar = calls.find(
        (call) => call.tool === tool && call.result && targetOf(call) === target,
      );
      if (similar) return similar.result;
    }
    return undefined;
  }

  /** What a run was given when it stored this output, with the version and address that it got. */
  storedOutput(name: string): Data | undefined {
    const index = this.outputs.findIndex(
      ({ args, result }) => result && isDict(args) && dictGet(args, "name") === name,
    );
    return index < 0 ? undefined : this.outputs.splice(index, 1)[0]?.result;
  }

  private findExactly(key: string): PlatformCall | undefined {
    const same = this.recorded.get(key);
    while (same && same.next < same.calls.length) {
      const call = same.calls[same.next++] as PlatformCall;
      if (this.canAnswer(call)) return call;
    }
    return undefined;
  }

  private canAnswer(call: PlatformCall): boolean {
    return !call.unanswered && !this.spent.has(call);
  }

  private findLoosely(tool: string, args: Data): PlatformCall | undefined {
    for (const [call, wasGiven] of this.loose) {
      if (call.tool !== tool || !this.canAnswer(call)) continue;
      if (looselyMatches(comparable(call), comparable({ tool, args }), wasGiven)) return call;
    }
    return undefined;
  }

  private whyNot(asked: string, tool: string, same: readonly PlatformCall[]): string {
    const unanswered = same.find((call) => call.unanswered);
    if (unanswered) {
      return `It was recorded with no answer. ${unanswered.error ?? "Its result was too large to keep."}`;
    }
    if (same.length > 0)
      return `It was recorded ${same.length} time(s), and has been answered as often.`;
    const nearest = this.nearest(asked, tool);
    if (nearest) return `The nearest recorded call is ${show(nearest)}`;
    return `There is no live platform here. A test answers it with testing.replay(run_id) or testing.stub("${tool}", result).`;
  }

  /** A call of the same tool, if there is one, that shares the most words with it. */
  private nearest(asked: string, tool: string): PlatformCall | undefined {
    const words = wordsOf(asked);
    const scored = [...this.recorded.values()]
      .flatMap(({ calls }) => calls.slice(0, 1))
      .map((call) => {
        const others = wordsOf(show(call));
        const shared = [...others].filter((word) => words.has(word)).length;
        return { call, score: Number(call.tool === tool) + shared / (words.size + others.size) };
      });
    return scored.sort((a, b) => b.score - a.score)[0]?.call;
  }
}
