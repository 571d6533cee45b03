/** The language, as its hosts use it. */
export type * from "./api";
export { fromData, standInFor, toData } from "./convert";
export { fromDataInSteps, toDataInSteps } from "./convert-in-steps";
export { fromJsonText, toShortJsonText } from "./convert-json";
export type { DialectName } from "./dialects";
export * from "./limits";
export { Program, compile, type Compiled } from "./program";
export { TopLevelCache } from "./top-level";
export { universe } from "./universe";
export * from "./runtime";
export * from "./task";
