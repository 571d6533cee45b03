/** The bundler, and Vite in the tests, give a `.py?raw` import as its text. */
declare module "*.py?raw" {
  const source: string;
  export default source;
}
