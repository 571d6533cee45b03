import { expect, test } from "vitest";
import { z } from "zod";
import { parseInput } from "./parse-input";

test.each([
  [z.number().max(3600), 5000, "Must be at most 3,600"],
  [z.number().positive(), 0, "Must be more than 0"],
  [z.int(), 1.5, "Must be a whole number"],
  [z.number(), "7", "Must be a number"],
  [z.string().min(1), "", "Must not be empty"],
  [z.string().max(2), "abc", "Must have at most 2 characters"],
  [z.array(z.string()).max(1), ["a", "b"], "Must have at most 1 entry"],
  [z.enum(["a", "b"]), "c", 'Must be one of "a", "b"'],
  [z.email(), "x", "Must be an email address, such as name@example.com"],
  [z.string(), undefined, "This field is required"],
  [z.string().max(1, "Its own words"), "ab", "Its own words"],
])("a refused value is explained in plain words: %#", (field, value, message) => {
  expect(() => parseInput(z.object({ field }), { field: value })).toThrow(`field: ${message}`);
});
