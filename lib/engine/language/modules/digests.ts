/** hashlib and hmac. */
import type { Hash } from "node:crypto";
import { promisify } from "node:util";
import { expectSafeInt, expectText, isGiven, type Optional } from "../builtins/arguments";
import { bytesOf, bytesOrText } from "../builtins/text/codecs";
import {
  Builtin,
  Obj,
  Tuple,
  Type,
  after,
  builtin,
  charge,
  defineMethods,
  defineModule,
  defineProperties,
  host,
  machine,
  tick,
  typeError,
  valueError,
} from "../runtime";
import type { Outcome, Value } from "../runtime";
import { onDemand } from "./on-demand";

const crypto = onDemand<typeof import("node:crypto")>("node:crypto");

interface Algorithm {
  readonly name: string;
  readonly opensslName: string;
  readonly blockSize: number;
}

const ALGORITHMS: readonly Algorithm[] = Object.entries({
  md5: 64,
  sha1: 64,
  sha224: 64,
  sha256: 64,
  sha384: 128,
  sha512: 128,
  sha3_224: 144,
  sha3_256: 136,
  sha3_384: 104,
  sha3_512: 72,
  blake2b: 128,
  blake2s: 64,
}).map(([name, blockSize]) => ({
  name,
  blockSize,
  opensslName: name.startsWith("blake") ? `${name}${blockSize * 4}` : name.replace("_", "-"),
}));

/** By name, or by its constructor such as `hashlib.sha256`. */
function findAlgorithm(choice: Value, caller: string): Algorithm {
  const name = choice instanceof Builtin ? choice.name : expectText(choice, caller);
  const wanted = name.toLowerCase().replace("sha-", "sha").replace("-", "_");
  const algorithm = ALGORITHMS.find((one) => one.name === wanted);
  if (!algorithm) throw valueError(`unsupported hash type ${name}`);
  return algorithm;
}

/** What OpenSSL holds for one hash, outside JavaScript's heap. */
const STATE_BYTES = 600;

function start({ opensslName }: Algorithm): Hash {
  charge(STATE_BYTES);
  tick(20);
  return crypto().createHash(opensslName);
}

const HASH = new Type("HASH", { module: "hashlib", doc: "A hash, or an HMAC, being computed." });

/** An HMAC is two hashes. It is built from them because Node's own cannot be copied or read twice. */
class Digest extends Obj {
  // Private fields, so that the memory walk stays out of Node's objects; `weight` stands for them.
  readonly #inner: Hash;
  readonly #outer: Hash | undefined;
  readonly weight = new Uint8Array(STATE_BYTES);

  constructor(
    readonly algorithm: Algorithm,
    inner: Hash,
    outer?: Hash,
  ) {
    super(HASH);
    this.#inner = inner;
    this.#outer = outer;
  }

  static keyed(algorithm: Algorithm, key: Buffer): Digest {
    const block = Buffer.alloc(algorithm.blockSize);
    block.set(key.length > block.length ? start(algorithm).update(key).digest() : key);
    const padded = (mask: number): Hash =>
      start(algorithm).update(block.map((byte) => byte ^ mask));
    return new Digest(algorithm, padded(0x36), padded(0x5c));
  }

  get name(): string {
    return `${this.#outer ? "hmac-" : ""}${this.algorithm.name}`;
  }

  update(data: Optional): this {
    if (data === undefined) return this;
    const bytes = bytesOrText(data, "update");
    tick(bytes.length >> 4);
    this.#inner.update(bytes);
    return this;
  }

  copy(): Digest {
    charge(STATE_BYTES);
    return new Digest(this.algorithm, this.#inner.copy(), this.#outer);
  }

  result(): Buffer {
    tick(20);
    const inner = this.#inner.copy().digest();
    return this.#outer ? this.#outer.copy().update(inner).digest() : inner;
  }
}

defineMethods(HASH, [
  builtin("update(data, /)", "Adds bytes, or a str as UTF-8.", (digest: Digest, data: Value) => {
    digest.update(data);
    return null;
  }),
  builtin("digest()", "The result so far, as bytes.", (digest: Digest) => bytesOf(digest.result())),
  builtin("hexdigest()", "The result so far, in hexadecimal.", (digest: Digest) =>
    digest.result().toString("hex"),
  ),
  builtin("copy()", "A copy that goes on by itself.", (digest: Digest) => digest.copy()),
]);

defineProperties(HASH, [
  builtin("name()", "The algorithm's name.", (digest: Digest) => digest.name),
  builtin(
    "digest_size()",
    "The result's size in bytes.",
    (digest: Digest) => digest.result().length,
  ),
  builtin(
    "block_size()",
    "The algorithm's block size in bytes.",
    (digest: Digest) => digest.algorithm.blockSize,
  ),
]);

function hashOf(algorithm: Algorithm, data: Optional): Digest {
  return new Digest(algorithm, start(algorithm)).update(data);
}

/** OpenSSL cannot be stopped, so the work is bounded: this is about half a second of it. */
const MAX_ROUNDS = 1_000_000;
/** Nor can it pause, so more than a slice of it is left to one of Node's own threads. */
const MAX_ROUNDS_IN_PLACE = 5_000;

function pbkdf2(
  name: Value,
  password: Value,
  salt: Value,
  iterations: Value,
  dklen: Optional,
): Outcome {
  const algorithm = findAlgorithm(name, "pbkdf2_hmac");
  const rounds = expectSafeInt(iterations, "pbkdf2_hmac");
  const blockBytes = hashOf(algorithm, undefined).result().length;
  const size = isGiven(dklen) ? expectSafeInt(dklen, "pbkdf2_hmac") : blockBytes;
  if (rounds < 1) throw valueError("iteration value must be greater than 0.");
  if (size < 1) throw valueError("key length must be greater than 0.");
  const blocks = Math.ceil(size / blockBytes);
  const saltBytes = bytesOrText(salt, "pbkdf2_hmac");
  const work = (rounds + saltBytes.length / algorithm.blockSize - 1) * blocks;
  if (work > MAX_ROUNDS) {
    throw valueError(`pbkdf2_hmac: more than ${MAX_ROUNDS} rounds, over all blocks of the key`);
  }
  charge(size);
  const secret = bytesOrText(password, "pbkdf2_hmac");
  const inputs = [secret, saltBytes, rounds, size, algorithm.opensslName] as const;
  const { awaitWork } = host();
  // A slice has no end where the task cannot be suspended, as in the `__hash__` of a key.
  if (work <= MAX_ROUNDS_IN_PLACE || !awaitWork || machine.sliceEnd === Infinity) {
    const key = crypto().pbkdf2Sync(...inputs);
    tick(work);
    return bytesOf(key);
  }
  let key: Buffer | undefined;
  const deriving = promisify(crypto().pbkdf2)(...inputs).then((derived) => (key = derived));
  return after(awaitWork(deriving), () => {
    if (!key) throw valueError("pbkdf2_hmac: the key could not be derived");
    return bytesOf(key);
  });
}

export const HASHLIB_MODULE = defineModule({
  name: "hashlib",
  doc: "Hashes of bytes, or of a str as UTF-8.",
  functions: [
    ...ALGORITHMS.map((algorithm) =>
      builtin(
        `${algorithm.name}(data=b"", *, usedforsecurity=True)`,
        `Starts a ${algorithm.opensslName.toUpperCase()} hash.`,
        (data: Optional) => hashOf(algorithm, data),
      ),
    ),
    builtin(
      'new(name, data=b"", *, usedforsecurity=True)',
      "Starts the hash with a name.",
      (name: Value, data: Optional) => hashOf(findAlgorithm(name, "new"), data),
    ),
    builtin(
      "pbkdf2_hmac(hash_name, password, salt, iterations, dklen=None)",
      "Derives a key from a password.",
      pbkdf2,
    ),
  ],
  values: { HASH, algorithms_guaranteed: new Tuple(ALGORITHMS.map(({ name }) => name)) },
});

function hmac(key: Value, message: Optional, digestmod: Optional): Digest {
  if (!isGiven(digestmod))
    throw typeError(
      "Missing required parameter 'digestmod'.",
      'hmac.new: missing argument for digestmod, such as "sha256"',
    );
  return Digest.keyed(findAlgorithm(digestmod, "hmac.new"), bytesOrText(key, "hmac.new")).update(
    message ?? undefined,
  );
}

function compareDigest(first: Value, second: Value): boolean {
  const [a, b] = [bytesOrText(first, "compare_digest"), bytesOrText(second, "compare_digest")];
  tick(b.length >> 6);
  return crypto().timingSafeEqual(a.length === b.length ? a : b, b) && a.length === b.length;
}

export const HMAC_MODULE = defineModule({
  name: "hmac",
  doc: "Signatures made with a secret key. A str is taken as UTF-8.",
  functions: [
    builtin(
      "new(key, msg=None, digestmod=...)",
      'Starts an HMAC. digestmod is a name such as "sha256", or hashlib.sha256.',
      hmac,
    ),
    builtin(
      "digest(key, msg, digest)",
      "The HMAC of one message, as bytes.",
      (key: Value, message: Value, name: Value) => bytesOf(hmac(key, message, name).result()),
    ),
    builtin(
      "compare_digest(a, b, /)",
      "Whether two signatures are equal, in a time that does not say where they differ.",
      compareDigest,
    ),
  ],
});
