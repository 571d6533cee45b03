import { expect, test } from "vitest";
import { revealInJson, revealInProse } from "./hidden-characters";

test("arguments show what has no width or reorders text, and stay the same JSON", () => {
  const args = { order: "A\u202e1234", "to\u200b": "Zoë 東京\u{e0041}" };
  const shown = revealInJson(JSON.stringify(args));
  expect(shown).toBe(String.raw`{"order":"A\u202e1234","to\u200b":"Zoë 東京\udb40\udc41"}`);
  expect(JSON.parse(shown)).toEqual(args);
});

test("a question cannot be reordered, and keeps its joiners", () => {
  expect(revealInProse("Pay \u202e0052? 👩\u200d💻")).toBe("Pay \\u202e0052? 👩\u200d💻");
});
