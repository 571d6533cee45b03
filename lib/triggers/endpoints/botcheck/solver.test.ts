import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { findAnswer } from "@/lib/testing/endpoints";
import { checkAnswer, issueChallenge } from "./proof-of-work";

const page: any = new EventTarget();
const source = readFileSync(new URL("./solver.js", import.meta.url), "utf8");
new Function("window", "document", "location", source)(page, {}, { href: "http://127.0.0.1/" });
const { solve } = page.PlatformBotCheck;

const key = Buffer.alloc(32);

test.each([1, 4, 8, 12, 15])(
  "finds the counter that Node's SHA-256 does, at %i bits",
  async (bits) => {
    const challenge = Buffer.alloc(48, bits).toString("base64url");
    expect(await solve({ provider: "pow", challenge, difficulty: bits })).toBe(
      findAnswer(challenge, (found) => found >= bits),
    );
  },
);

test("its answer passes under the key that signed the challenge, and no other", async () => {
  const challenge = issueChallenge(key, { endpoint: "contact", difficulty: 8, expiresAt: 2000 });
  const answer = await solve({ provider: "pow", challenge, difficulty: 8 });
  expect(checkAnswer(key, "contact", answer, 1999)).toEqual({ challenge, expiresAt: 2000 });
  expect(() => checkAnswer(randomBytes(32), "contact", answer, 1999)).toThrow("not issued here");
});

test("a change to any character of a challenge is noticed", () => {
  const challenge = issueChallenge(key, { endpoint: "contact", difficulty: 1, expiresAt: 2000 });
  for (const [index, character] of [...challenge].entries()) {
    const altered = [...challenge].with(index, character === "A" ? "B" : "A").join("");
    expect(() => checkAnswer(key, "contact", `${altered}:0`, 0)).toThrow("altered");
  }
});

test("lets the page run while it works, and can be cancelled", async () => {
  const challenge = { provider: "pow", challenge: "A".repeat(64), difficulty: 33 };
  await expect(solve(challenge, { signal: AbortSignal.timeout(30) })).rejects.toThrow("timeout");
});
