// Answers Portico's bot check from a web page:
//
//   const answer = await PlatformBotCheck.answer("contact", { container });
//   await fetch(url, { method: "POST", headers: { [PlatformBotCheck.header]: answer }, body });
//
// A plain form that posts to an endpoint needs no code: its answer is added as it is submitted.
//
// It has its own SHA-256, since `crypto.subtle` is missing on plain http and slow for short texts.
// It hashes in slices on the page's thread, since a page's policy may forbid workers.
(() => {
  "use strict";

  const NAME = "X-Bot-Check";
  /** A form that is answered with a download or a 204 stays on the page, and must work again. */
  const BUSY_AFTER_SENDING_MS = 10_000;
  const SLICE_MS = 6;
  const HASHES_BETWEEN_CLOCK_READS = 1000;
  const BLOCK_BYTES = 64;

  const WIDGETS = {
    turnstile: {
      title: "Turnstile",
      script: "https://challenges.cloudflare.com/turnstile/v0/api.js",
    },
    hcaptcha: { title: "hCaptcha", script: "https://js.hcaptcha.com/1/api.js" },
  };

  const ownScript = document.currentScript;
  const portico = new URL(ownScript?.src || location.href).origin;

  // SHA-256 (FIPS 180-4). Its constants are the fractions of the roots of the first primes.

  const primes = [];
  for (let number = 2; primes.length < 64; number++) {
    if (primes.every((prime) => number % prime !== 0)) primes.push(number);
  }
  const fractionBits = (root) => (root % 1) * 2 ** 32;
  const INITIAL_STATE = Int32Array.from(primes.slice(0, 8), (p) => fractionBits(Math.sqrt(p)));
  const ROUND_CONSTANTS = Int32Array.from(primes, (p) => fractionBits(Math.cbrt(p)));
  const schedule = new Int32Array(64);

  const rotate = (word, bits) => (word >>> bits) | (word << (32 - bits));

  /** Hashes one block, a DataView, on from the state `from`. The new state goes to `to`. */
  function compress(from, block, to) {
    for (let i = 0; i < 16; i++) schedule[i] = block.getInt32(i * 4);
    for (let i = 16; i < 64; i++) {
      const early = schedule[i - 15];
      const late = schedule[i - 2];
      const sigma0 = rotate(early, 7) ^ rotate(early, 18) ^ (early >>> 3);
      const sigma1 = rotate(late, 17) ^ rotate(late, 19) ^ (late >>> 10);
      schedule[i] = (schedule[i - 16] + sigma0 + schedule[i - 7] + sigma1) | 0;
    }
    // prettier-ignore
    let a = from[0], b = from[1], c = from[2], d = from[3],
        e = from[4], f = from[5], g = from[6], h = from[7];
    for (let i = 0; i < 64; i++) {
      const sum1 = rotate(e, 6) ^ rotate(e, 11) ^ rotate(e, 25);
      const sum0 = rotate(a, 2) ^ rotate(a, 13) ^ rotate(a, 22);
      const mixed = (h + sum1 + ((e & f) ^ (~e & g)) + ROUND_CONSTANTS[i] + schedule[i]) | 0;
      const majority = (a & b) ^ (a & c) ^ (b & c);
      h = g;
      g = f;
      f = e;
      e = (d + mixed) | 0;
      d = c;
      c = b;
      b = a;
      a = (mixed + sum0 + majority) | 0;
    }
    to[0] = from[0] + a;
    to[1] = from[1] + b;
    to[2] = from[2] + c;
    to[3] = from[3] + d;
    to[4] = from[4] + e;
    to[5] = from[5] + f;
    to[6] = from[6] + g;
    to[7] = from[7] + h;
  }

  // Proof of work

  /**
   * Gives the function that counts the leading zero bits of `<challenge>:<counter>`. A challenge
   * fills one block, which is hashed once; the counter and the padding make up the second.
   */
  function zeroBitCounter(challenge) {
    const first = new TextEncoder().encode(challenge);
    if (first.length !== BLOCK_BYTES) throw new Error("The challenge has the wrong length.");
    const midway = new Int32Array(8);
    compress(INITIAL_STATE, new DataView(first.buffer), midway);

    const digest = new Int32Array(8);
    const second = new DataView(new ArrayBuffer(BLOCK_BYTES));
    second.setUint8(0, ":".charCodeAt(0));
    // Counters only grow, so each one overwrites all that the one before it wrote.
    return (counter) => {
      const digits = String(counter);
      for (let i = 0; i < digits.length; i++) second.setUint8(1 + i, digits.charCodeAt(i));
      second.setUint8(1 + digits.length, 0x80);
      second.setUint32(BLOCK_BYTES - 4, (BLOCK_BYTES + 1 + digits.length) * 8);
      compress(midway, second, digest);
      return Math.clz32(digest[0]);
    };
  }

  function findCounter(zeroBitsOf, difficulty, start, end) {
    for (let counter = start; counter < end; counter++) {
      if (zeroBitsOf(counter) >= difficulty) return counter;
    }
    return undefined;
  }

  /** A message, unlike a timer, is not delayed in a background tab. */
  function letPageRun() {
    return new Promise((resolve) => {
      const { port1, port2 } = new MessageChannel();
      port1.onmessage = () => resolve(port1.close());
      port2.postMessage(null);
    });
  }

  async function proveWork({ challenge, difficulty }, { signal }) {
    const zeroBitsOf = zeroBitCounter(challenge);
    let pauseAt = performance.now() + SLICE_MS;
    for (let start = 0; ; start += HASHES_BETWEEN_CLOCK_READS) {
      signal?.throwIfAborted();
      const end = start + HASHES_BETWEEN_CLOCK_READS;
      const counter = findCounter(zeroBitsOf, difficulty, start, end);
      if (counter !== undefined) return `${challenge}:${counter}`;
      if (performance.now() < pauseAt) continue;
      await letPageRun();
      pauseAt = performance.now() + SLICE_MS;
    }
  }

  // Turnstile and hCaptcha. Each names its global object as Portico names the provider.

  const loading = new Map();

  function loadWidgetApi(provider) {
    if (loading.has(provider)) return loading.get(provider);
    if (window[provider]?.render) return Promise.resolve(window[provider]);
    const loaded = new Promise((resolve, reject) => {
      const callback = `platformBotCheckLoaded_${provider}`;
      window[callback] = () => resolve(window[provider]);
      const script = document.createElement("script");
      script.src = `${WIDGETS[provider].script}?render=explicit&onload=${callback}`;
      script.nonce = ownScript?.nonce ?? "";
      script.onerror = () => {
        loading.delete(provider);
        script.remove();
        reject(new Error(`${WIDGETS[provider].title} could not be loaded.`));
      };
      document.head.append(script);
    });
    loading.set(provider, loaded);
    return loaded;
  }

  /** A page that names no container still shows the widget, in a corner. */
  function placeWidget(container) {
    const parent =
      typeof container === "string"
        ? (document.getElementById(container) ?? document.querySelector(container))
        : container;
    if (container && !parent) throw new Error(`The page has no element "${container}".`);
    const holder = document.createElement("div");
    if (!parent) holder.style.cssText = "position:fixed;right:1rem;bottom:1rem;z-index:2147483647";
    return (parent ?? document.body).appendChild(holder);
  }

  /** A token passes once, so each answer has a widget of its own. */
  async function askWidget({ provider, site_key }, { container, signal }) {
    const api = await loadWidgetApi(provider);
    signal?.throwIfAborted();
    const holder = placeWidget(container);
    let widget;
    try {
      return await new Promise((resolve, reject) => {
        signal?.addEventListener("abort", () => reject(signal.reason));
        widget = api.render(holder, {
          sitekey: site_key,
          callback: resolve,
          "error-callback": (code) =>
            reject(new Error(`${WIDGETS[provider].title} failed: ${code}`)),
        });
      });
    } finally {
      if (widget !== undefined) api.remove?.(widget);
      holder.remove();
    }
  }

  // What pages call

  /** Answers a challenge that has already been fetched. */
  async function solve(challenge, options = {}) {
    if (challenge.provider === "none") return "";
    if (challenge.provider === "pow") return proveWork(challenge, options);
    return askWidget(challenge, options);
  }

  async function fetchChallenge(endpoint, signal) {
    const url = `${portico}/botcheck/challenge?endpoint=${encodeURIComponent(endpoint)}`;
    const response = await fetch(url, { credentials: "omit", signal }).catch((cause) => {
      signal?.throwIfAborted();
      const question = `Is "${endpoint}" public, with ${location.origin} in its allowed_origins?`;
      throw new Error(`The bot check could not be reached. ${question}`, { cause });
    });
    if (response.ok) return response.json();
    const envelope = await response.json().catch(() => ({}));
    const message = envelope.error?.message ?? `The bot check answered ${response.status}.`;
    throw Object.assign(new Error(message), { status: response.status });
  }

  /**
   * Resolves with the `X-Bot-Check` value for one request to a public endpoint.
   * `container` (an element, id or selector) holds a provider's widget; `signal` cancels.
   */
  async function answer(endpoint, options = {}) {
    return solve(await fetchChallenge(endpoint, options.signal), options);
  }

  window.PlatformBotCheck = Object.freeze({ header: NAME, answer, solve });

  // Plain forms. A field that is named `action` or `method` hides the form's own property, so
  // those are read as attributes.

  const busyForms = new Map();
  const problems = new WeakMap();
  let isResubmitting = false;

  function endpointOf({ target: form, submitter }) {
    const setting = (name) => submitter?.getAttribute(`form${name}`) ?? form.getAttribute(name);
    if (setting("method")?.toLowerCase() !== "post") return undefined;
    const { origin, pathname } = new URL(setting("action") || location.href, document.baseURI);
    return origin === portico ? /^\/endpoints\/([^/]+)/.exec(pathname)?.[1] : undefined;
  }

  function release(form) {
    clearTimeout(busyForms.get(form));
    busyForms.delete(form);
    form.removeAttribute("aria-busy");
  }

  /** The browser reads the fields at once, so the answer need not stay in the form. */
  function resubmit(form, submitter, value) {
    const field = Object.assign(document.createElement("input"), {
      type: "hidden",
      name: NAME,
      value,
    });
    form.prepend(field);
    isResubmitting = true;
    try {
      form.requestSubmit(submitter?.form === form ? submitter : null);
    } finally {
      isResubmitting = false;
      field.remove();
    }
  }

  function showProblem(form, { message }) {
    const problem = Object.assign(document.createElement("p"), {
      textContent: `Not sent: ${message}`,
    });
    problem.setAttribute("role", "alert");
    problems.set(form, form.appendChild(problem));
  }

  async function submitWithAnswer(event) {
    // A page that sends the form with its own code has stopped the submission by now.
    const endpoint = event.defaultPrevented ? undefined : endpointOf(event);
    if (!endpoint) return;
    event.preventDefault();
    const { target: form, submitter } = event;
    if (busyForms.has(form)) return;
    busyForms.set(form, undefined);
    form.setAttribute("aria-busy", "true");
    problems.get(form)?.remove();
    try {
      const value = await answer(endpoint, { container: form });
      // The visitor may have emptied a field in the meantime.
      const skipsChecks = form.noValidate || submitter?.formNoValidate;
      if (!skipsChecks && !form.reportValidity()) return release(form);
      resubmit(form, submitter, value);
      busyForms.set(form, setTimeout(release, BUSY_AFTER_SENDING_MS, form));
    } catch (error) {
      release(form);
      showProblem(form, error);
    }
  }

  window.addEventListener("submit", submitWithAnswer);
  // The page's own listeners have seen this submission once already.
  window.addEventListener(
    "submit",
    (event) => isResubmitting && event.stopImmediatePropagation(),
    true,
  );
  // Back may bring the page back exactly as it was left.
  window.addEventListener("pagehide", () => busyForms.forEach((_timer, form) => release(form)));
})();
