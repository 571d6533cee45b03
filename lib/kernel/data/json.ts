export { parseJson } from "./parse-json";
export { stringifyJson } from "./stringify-json";
export { toPlain } from "./to-plain";
