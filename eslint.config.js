import js from "@eslint/js";
import reactHooks from "eslint-plugin-react-hooks";
import { defineConfig } from "eslint/config";
import tseslint from "typescript-eslint";
import { layers } from "./scripts/layers.js";

const TESTS = ["**/*.test.ts", "**/testing/**", "e2e/**"];
const SOURCE = ["lib/**/*.ts", "app/**/*.{ts,tsx}", "components/**/*.{ts,tsx}"];

export default defineConfig(
  {
    ignores: [
      ".next",
      "dist",
      ".portico",
      "lib/kernel/db/generated",
      "bench/.peers",
      "next-env.d.ts",
      "test-results",
      "playwright-report",
    ],
  },
  js.configs.recommended,
  tseslint.configs.recommended,
  {
    rules: {
      // TypeScript checks names in the source; the rest runs in Node or in a page.
      "no-undef": "off",
      "require-yield": "off",
      "no-restricted-syntax": [
        "error",
        {
          selector:
            ":matches(SpreadElement, JSXSpreadAttribute) > :matches(ObjectExpression, ArrayExpression)",
          message: "Write the items in place, and let the formatter lay them out.",
        },
      ],
      eqeqeq: ["error", "always", { null: "ignore" }],
      "@typescript-eslint/no-unused-vars": [
        "error",
        { argsIgnorePattern: "^_", ignoreRestSiblings: true },
      ],
    },
  },
  {
    files: SOURCE,
    ignores: TESTS,
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      "@typescript-eslint/no-floating-promises": "error",
      "@typescript-eslint/no-misused-promises": [
        "error",
        { checksVoidReturn: { attributes: false } },
      ],
      "@typescript-eslint/no-unsafe-argument": "error",
      "@typescript-eslint/no-unsafe-assignment": "error",
      "@typescript-eslint/no-unsafe-member-access": "error",
      "@typescript-eslint/no-unsafe-return": "error",
    },
  },
  { files: TESTS, rules: { "@typescript-eslint/no-explicit-any": "off" } },
  {
    files: ["app/**", "components/**"],
    plugins: { "react-hooks": reactHooks },
    rules: { "react-hooks/rules-of-hooks": "error", "react-hooks/exhaustive-deps": "error" },
  },
  {
    files: ["lib/**/*.ts"],
    ignores: TESTS,
    plugins: { portico: { rules: { layers } } },
    rules: { "portico/layers": "error" },
  },
  {
    files: ["lib/engine/language/**/*.ts"],
    ignores: TESTS,
    rules: {
      "no-restricted-imports": [
        "error",
        {
          patterns: [
            {
              regex: "^(node:)?(fs|http|https|net|child_process)(/|$)|^(next|@prisma)",
              message: "The language knows no files, network or database.",
            },
            {
              regex: "^@/lib/kernel/(?!data/)",
              message: "Of the kernel, the language uses only lib/kernel/data.",
            },
          ],
        },
      ],
    },
  },
);
