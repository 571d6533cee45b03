export { MAX_JSON_DEPTH, parseJson } from "./parse-json";
export { type StringifyOptions, stringifyJson } from "./stringify-json";
export { toPlain } from "./to-plain";
