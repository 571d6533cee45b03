export type DialectName = "starlark" | "python";

/** Everything in which the dialects differ, but for their builtins and the wording of errors. */
export interface Dialect {
  readonly name: DialectName;
  /** `import`, `try`, `class`, f-strings and the rest parse; `load` does not. */
  readonly pythonSyntax: boolean;
  /** A name that nothing defines stops compilation; otherwise it is a NameError when reached. */
  readonly checksNames: boolean;
  /** `True + 1` is 2 and `True == 1`. */
  readonly boolIsInt: boolean;
  /** `for c in "abc"` works without `.elems()`. */
  readonly stringsIterate: boolean;
  /** `b"a"[0]` is 97, not `b"a"`. */
  readonly bytesIndexToInt: boolean;
  /** A collection cannot change while a loop runs over it. */
  readonly locksWhileIterating: boolean;
  /** NaN equals itself and sorts last. */
  readonly ordersNaN: boolean;
  /** `{"a": 1, "a": 2}` is an error. */
  readonly refusesDuplicateKeys: boolean;
  /** A library's values are frozen once it has loaded. */
  readonly freezesLibraries: boolean;
  /** Attributes such as `__name__` can be read. */
  readonly showsDunders: boolean;
  /** A set of small ints lists in the order of CPython's hash table, not that of insertion. */
  readonly ordersIntSets: boolean;
  /** The decimal exponent from which a float prints in scientific notation. */
  readonly scientificFrom: number;
  /** The largest count that `<<` takes. */
  readonly maxShift: number;
}

export const DIALECTS: Readonly<Record<DialectName, Dialect>> = {
  starlark: {
    name: "starlark",
    pythonSyntax: false,
    checksNames: true,
    boolIsInt: false,
    stringsIterate: false,
    bytesIndexToInt: false,
    locksWhileIterating: true,
    ordersNaN: true,
    refusesDuplicateKeys: true,
    freezesLibraries: true,
    showsDunders: false,
    ordersIntSets: false,
    scientificFrom: 6,
    maxShift: 511,
  },
  python: {
    name: "python",
    pythonSyntax: true,
    checksNames: false,
    boolIsInt: true,
    stringsIterate: true,
    bytesIndexToInt: true,
    locksWhileIterating: false,
    ordersNaN: false,
    refusesDuplicateKeys: false,
    freezesLibraries: false,
    showsDunders: true,
    ordersIntSets: true,
    scientificFrom: 16,
    maxShift: Infinity,
  },
};
