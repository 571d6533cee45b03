export { parseJson, parsingJson } from "./parse-json";
export { stringifyingJson, stringifyJson } from "./stringify-json";
export { makingPlain, toPlain } from "./to-plain";
