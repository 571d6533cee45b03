/** What to say about syntax that a dialect does not have. */

const PYTHON_ONLY = {
  import: [
    "import",
    'json, math, re and date need none, and a library comes by load("name", "symbol")',
  ],
  try: ["try", "check values first and stop with fail(message)"],
  raise: ["raise", "call fail(message)"],
  class: ["classes", "use a dict and plain functions"],
  with: ["with", "call the functions directly"],
  yield: ["yield", "build a list and return it"],
  del: ["del", "use .pop(key)"],
  global: ["global", "keep the value in a dict or list and change that"],
  nonlocal: ["nonlocal", "keep the value in a dict or list and change that"],
  assert: ["assert statement", "write: if not condition: fail(message)"],
  match: ["match", "use if and elif"],
  is: ["'is'", "compare with == None or != None"],
  power: ["**", "use math.pow(x, y)"],
  matmul: ["@ operator", "call a function"],
  walrus: [":=", "assign on a line of its own"],
  fstring: ["f-strings", 'write "{}".format(x) or "%s" % x'],
  decorator: ["decorators", "write f = decorate(f) after the def"],
  annotation: ["type annotations", "leave them out"],
  setDisplay: ["set literals", "write set([1, 2])"],
  generator: ["generator expressions", "use a list comprehension in [ ]"],
  chainedComparison: ["chained comparisons", "write a < b and b < c"],
  chainedAssignment: ["chained assignment", "assign each name on its own line"],
  adjacentStrings: ["joining of adjacent strings", "put + or a comma between them"],
  star: ["* unpacking outside a call", "use slices and +"],
  doubleStar: ["** unpacking in a dict", "write a | b"],
  loopElse: ["else on a loop", "use a flag or return early"],
  sliceAssignment: ["assignment to a slice", "build a new list"],
  positionalOnly: ["positional-only marker", "leave the / out"],
  ellipsis: ["...", "use pass or None"],
} as const;

export type PythonHabit = keyof typeof PYTHON_ONLY;

export function notInStarlark(habit: PythonHabit): string {
  const [feature, advice] = PYTHON_ONLY[habit];
  return `Starlark has no ${feature}: ${advice}; or switch the script to the Python dialect`;
}

const PASTED: Record<string, readonly [name: string, plain: string]> = {
  "\u2018": ["left single quotation mark (a curly quote)", "'"],
  "\u2019": ["right single quotation mark (a curly quote)", "'"],
  "\u201c": ["left double quotation mark (a curly quote)", '"'],
  "\u201d": ["right double quotation mark (a curly quote)", '"'],
  "\u201e": ["low double quotation mark (a curly quote)", '"'],
  "\u00a0": ["no-break space", "a plain space"],
  "\u202f": ["narrow no-break space", "a plain space"],
  "\u3000": ["ideographic space", "a plain space"],
  "\u200b": ["zero-width space", "nothing"],
  "\ufeff": ["byte order mark", "nothing"],
  "\u2013": ["en dash", "-"],
  "\u2014": ["em dash", "-"],
  "\u2212": ["minus sign", "-"],
  "\u2026": ["ellipsis", "..."],
};

export function invalidCharacter(character: string): string {
  const code = `U+${character.codePointAt(0)!.toString(16).toUpperCase().padStart(4, "0")}`;
  const shown = /[\p{C}\p{Z}]/u.test(character) ? code : `'${character}' (${code})`;
  const pasted = PASTED[character];
  if (!pasted) return `invalid character ${shown}`;
  return `invalid character ${shown}, ${pasted[0]}: replace it with ${pasted[1]}`;
}

/** The message for a curly quote in text that should have ended with a plain one. */
export function curlyQuoteIn(text: string): { offset: number; message: string } | undefined {
  const found = /[\u2018\u2019\u201c\u201d]/.exec(text);
  return found ? { offset: found.index, message: invalidCharacter(found[0]) } : undefined;
}
