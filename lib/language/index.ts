/** The language, as its hosts use it. */
export type * from "./api";
export { fromData, toData } from "./convert";
export type { DialectName } from "./dialects";
export * from "./limits";
export * from "./program";
export * from "./runtime";
export * from "./task";
