import { expectSafeInt } from "../builtins/arguments";
import { swapOutput } from "../builtins/output";
import { Bytes, asFloat, builtin, charge, defineModule, host, sleep } from "../runtime";
import type { Outcome, Value } from "../runtime";

/** The most that Web Crypto gives at once. */
const RANDOM_CHUNK = 65_536;

function randomBytes(count: Value): Bytes {
  const size = Math.max(expectSafeInt(count, "randbytes"), 0);
  charge(size);
  const data = new Uint8Array(size);
  for (let at = 0; at < size; at += RANDOM_CHUNK)
    data.set(host().randomBytes(Math.min(size - at, RANDOM_CHUNK)), at);
  return new Bytes(data);
}

function sleepFor(seconds: Value): Outcome {
  const ms = (asFloat(seconds) ?? 0) * 1000;
  const clock = host();
  clock.beforeSleep?.();
  if (!clock.skipTime || ms === Infinity) return sleep(ms);
  clock.skipTime(ms);
  return null;
}

/** The only way to the clock and to randomness, so that the host can record and replay them. */
export const HOST_MODULE = defineModule({
  name: "_host",
  doc: "",
  only: "python",
  functions: [
    builtin("now_microseconds()", "", () => Math.round(host().now() * 1000)),
    builtin("random_bytes(count)", "", randomBytes),
    builtin("sleep(seconds)", "", sleepFor),
    builtin("swap_output(target)", "", swapOutput),
  ],
});
