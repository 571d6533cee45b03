// The bot check's solver in Chromium, against a loop over Node's native SHA-256.
import { hash, randomBytes } from "node:crypto";
import { chromium } from "@playwright/test";
import { CHROMIUM_OPTIONS } from "../../e2e/harness/chromium.js";
import { afterSuite } from "../harness/cleanup.js";
import { median, printTable, target } from "../harness/compare.js";

const SOLVES = 31;
const HARD_SOLVES = 3;
/** Browsers call a task long, and people notice it, from here on. */
const LONG_TASK_MS = 50;

/** Solves in a new page, as a visitor does, so that nothing has been compiled before. */
async function solveInPage(browser, challenge, difficulty) {
  const page = await browser.newPage();
  await page.addScriptTag({ path: "lib/triggers/endpoints/botcheck/solver.js" });
  const measured = await page.evaluate(
    async (terms) => {
      const startedAt = performance.now();
      let [lastTick, longestPause] = [startedAt, 0];
      const tick = () => {
        longestPause = Math.max(longestPause, performance.now() - lastTick);
        lastTick = performance.now();
      };
      setInterval(tick);
      const answer = await PlatformBotCheck.solve(terms);
      tick();
      return { answer, ms: lastTick - startedAt, longestPause };
    },
    { provider: "pow", challenge, difficulty },
  );
  await page.close();
  if (Math.clz32(hash("sha256", measured.answer, "buffer").readUInt32BE()) < difficulty) {
    throw new Error(`The solver's answer is wrong: ${measured.answer}`);
  }
  return { ...measured, hashes: Number(measured.answer.split(":")[1]) + 1 };
}

function hashInNode(challenge, hashes) {
  const startedAt = performance.now();
  for (let counter = 0; counter < hashes; counter++) hash("sha256", `${challenge}:${counter}`);
  return performance.now() - startedAt;
}

export default async function solver() {
  const browser = await chromium.launch(CHROMIUM_OPTIONS);
  afterSuite(() => browser.close());
  const newChallenge = () => randomBytes(48).toString("base64url");

  const solves = [];
  for (let round = 0; round < SOLVES; round++) {
    const challenge = newChallenge();
    const { ms, hashes } = await solveInPage(browser, challenge, 16);
    solves.push({ ms, hashes, nodeMs: hashInNode(challenge, hashes) });
  }
  const middle = (field) => median(solves.map((solve) => solve[field]));
  printTable({
    "solver.js in Chromium": { ms: middle("ms"), hashes: middle("hashes") },
    "crypto.hash in Node": { ms: middle("nodeMs"), hashes: middle("hashes") },
  });
  target("Chromium ÷ Node at difficulty 16, time", middle("ms") / middle("nodeMs"), { atMost: 3 });

  let longestPause = 0;
  for (let round = 0; round < HARD_SOLVES; round++) {
    const solve = await solveInPage(browser, newChallenge(), 22);
    longestPause = Math.max(longestPause, solve.longestPause);
  }
  target("The page's longest pause at difficulty 22, ms", longestPause, { atMost: LONG_TASK_MS });
}
