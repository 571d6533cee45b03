import fc from "fast-check";
import { expect, test } from "vitest";
import { PathTemplate, templateProblem } from "./path-template";

test.each(["", "/", "/{id}", "/{id}/", "/v1.2/{id}/items/{n}", "/café"])(
  "%j is a template",
  (text) => {
    expect(templateProblem(text)).toBeUndefined();
  },
);

test.each(["{id}", "/{id", "/{}", "/a{id}", "/a//b", "/a?b", "/..", "/{a}/{a}", "/{a-b}", "/a\0"])(
  "%j is not",
  (text) => expect(templateProblem(text)).toBeTypeOf("string"),
);

test("an empty template takes the name alone, with or without a slash", () => {
  const template = new PathTemplate("");
  expect(["", "/", "//", "/a"].map((path) => template.match(path))).toEqual([
    [],
    [],
    undefined,
    undefined,
  ]);
});

test("any value comes back as it was before it was encoded", () => {
  const template = new PathTemplate("/café/{id}");
  const property = fc.property(fc.string({ minLength: 1, unit: "grapheme" }), (id) => {
    expect(template.match(`/caf%C3%A9/${encodeURIComponent(id)}`)).toEqual([["id", id]]);
  });
  fc.assert(property, { seed: 1 });
});
