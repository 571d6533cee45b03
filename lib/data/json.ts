export { parseJson } from "./parse-json";
export { type StringifyOptions, stringifyJson } from "./stringify-json";
export { toPlain } from "./to-plain";
