import type { Parameter } from "./ast";
import type { Cursor } from "./cursor";
import { parseExpression, parseItem } from "./expressions";

const MAX_PARAMETERS = 255;

/** An annotation's text, after its `:` or `->`. */
export function parseAnnotation(p: Cursor): string {
  p.requirePython("annotation");
  p.next();
  const { at } = p.token;
  parseItem(p);
  return p.textFrom(at);
}

/** Up to and including `closer`, which is `:` for a lambda. */
export function parseParameters(p: Cursor, closer: ")" | ":"): Parameter[] {
  const parameters: Parameter[] = [];
  let star: number | undefined;
  const add = (form: Parameter["form"]): void => {
    const name = p.name();
    const annotation = closer === ")" && p.is(":") ? parseAnnotation(p) : undefined;
    const variadic = form === "varargs" || form === "kwargs";
    const fallback = !variadic && p.take("=") ? parseExpression(p) : undefined;
    if (parameters.some((other) => other.name.id === name.id))
      p.fail(`duplicate parameter: ${name.id}`, name.at);
    if (form === "positional" && !fallback && parameters.at(-1)?.fallback) {
      p.fail("a required parameter may not follow one with a default", name.at);
    }
    if (parameters.push({ name, form, fallback, annotation }) > MAX_PARAMETERS) {
      p.fail(`a function may have at most ${MAX_PARAMETERS} parameters`, name.at);
    }
  };
  p.listUntil(closer, () => {
    if (parameters.at(-1)?.form === "kwargs") p.fail("no parameter may follow **kwargs");
    if (p.is("/")) {
      p.requirePython("positionalOnly");
      if (star !== undefined || parameters.at(-1)?.form !== "positional")
        p.fail("/ must follow positional parameters");
      for (const parameter of parameters) parameter.form = "positional-only";
      p.next();
    } else if (p.is("*")) {
      if (star !== undefined) p.fail("a function may have only one * parameter");
      star = p.next().at;
      if (p.is("name")) add("varargs");
    } else if (p.take("**")) add("kwargs");
    else add(star === undefined ? "positional" : "keyword-only");
  });
  if (
    star !== undefined &&
    !parameters.some(({ form }) => form === "varargs" || form === "keyword-only")
  ) {
    p.fail("a bare * must be followed by keyword-only parameters", star);
  }
  // Callers pass the named parameters first, then *args, then **kwargs.
  const rank = ({ form }: Parameter): number => ["varargs", "kwargs"].indexOf(form);
  return parameters.sort((a, b) => rank(a) - rank(b));
}
