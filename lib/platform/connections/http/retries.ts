import { setTimeout as sleep } from "node:timers/promises";
import { PorticoError } from "@/lib/kernel/base/errors";
import type { StopSignal } from "@/lib/kernel/base/stop-signal";
import { dictGet } from "@/lib/kernel/data/dict";
import { interruptible, withDeadline } from "../deadline";
import type { HttpAnswer, HttpCall, HttpDriver } from "../driver";
import type { OpenConnection } from "../open-connection";

const FIRST_WAIT_MS = 500;
const LONGEST_BACKOFF_MS = 30_000;

/** A certificate that is refused now will be refused again, so those codes are not here. */
const NETWORK_ERROR =
  /^(ECONN(RESET|REFUSED|ABORTED)|EPIPE|ETIMEDOUT|ENOTFOUND|EAI_AGAIN|E(HOST|NET)(UNREACH|DOWN)|UND_ERR_(SOCKET|CONNECT_TIMEOUT|PRX_CONN|RES_CONTENT_LENGTH_MISMATCH))$/;

export function isBusy(status: number): boolean {
  return status === 429 || (status >= 502 && status <= 504);
}

/** A failure that may pass by itself. */
interface Setback {
  retryAfter?: string | undefined;
}

function setbackOf(error: unknown): Setback | undefined {
  if (!(error instanceof Error)) return undefined;
  // A token URL's refusal carries the answer that it got.
  const { code, answer } = error as { code?: unknown; answer?: Setback & { status: number } };
  if (answer) return isBusy(answer.status) ? answer : undefined;
  if (error.name === "TimeoutError" || NETWORK_ERROR.test(String(code))) return {};
  return setbackOf(error.cause);
}

/** `Retry-After` is a number of seconds or a date. */
function askedWaitMs({ retryAfter = "" }: Setback): number | undefined {
  const isSeconds = /^\s*\d+(\.\d+)?\s*$/.test(retryAfter);
  const wait = isSeconds ? Number(retryAfter) * 1000 : Date.parse(retryAfter) - Date.now();
  return Number.isNaN(wait) ? undefined : Math.max(wait, 0);
}

/**
 * Waits as long as the server asked, or else for a time that doubles with each retry. It gives
 * false when the server asks for more than `longestMs`, or when the caller leaves.
 */
async function waitToRetry(
  setback: Setback,
  retriesMade: number,
  longestMs: number,
  signal: StopSignal | undefined,
): Promise<boolean> {
  const backoff = Math.min(FIRST_WAIT_MS * 2 ** retriesMade, LONGEST_BACKOFF_MS, longestMs);
  const wait = askedWaitMs(setback) ?? backoff * (0.5 + Math.random() / 2);
  if (wait > longestMs || signal?.aborted) return false;
  const leaving = new AbortController();
  const waiting = sleep(wait, true, { signal: leaving.signal }).catch(() => false);
  return signal ? interruptible(waiting, signal, () => leaving.abort()) : waiting;
}

interface Limits {
  retries: number;
  /** For each attempt. */
  seconds: number | undefined;
  signal: StopSignal | undefined;
}

/**
 * Gives the last attempt's answer, or throws its error. Each attempt opens the connection anew,
 * since its settings or its secret may have changed during the wait.
 */
export async function sendWithRetries(
  open: () => Promise<OpenConnection<HttpDriver>>,
  call: HttpCall,
  { retries, seconds, signal }: Limits,
): Promise<HttpAnswer> {
  for (let made = 0; ; made++) {
    const connection = await open();
    const mayRetry = async (setback: Setback | undefined): Promise<boolean> =>
      setback !== undefined &&
      made < retries &&
      waitToRetry(setback, made, connection.timeoutSeconds * 1000, signal);
    // `use` masks an error and drops its code, so the error is looked at before that.
    let setback: Setback | undefined;
    try {
      const answer = await connection.use(signal, (driver, own) => {
        const send = (inner: StopSignal): Promise<HttpAnswer> =>
          driver.request(call, inner).catch((error: unknown) => {
            setback = setbackOf(error);
            throw error;
          });
        return seconds ? withDeadline(own, seconds, send, "its timeout_seconds") : send(own);
      });
      const retryAfter = dictGet(answer.headers, "retry-after") as string | undefined;
      if (!isBusy(answer.status) || !(await mayRetry({ retryAfter }))) return answer;
    } catch (error) {
      const timedOut = error instanceof PorticoError && error.code === "timeout";
      if (!(await mayRetry(timedOut ? {} : setback))) throw error;
    }
  }
}
