import js from "@eslint/js";
import reactHooks from "eslint-plugin-react-hooks";
import { defineConfig } from "eslint/config";
import tseslint from "typescript-eslint";

/** The folders of lib/, lowest first. Each imports only from those before it. */
const LAYERS = [
  ...["base", "data", "language", "executor", "http", "telemetry", "db", "settings", "operations"],
  ...["audit", "identity", "secrets", "kv", "connections", "platform", "scripts", "activity"],
  ...["botcheck", "endpoints", "runs", "oauth", "api", "mcp", "toolfiles", "examples", "transfer"],
  ...["server", "cli"],
];
const TESTS = ["**/*.test.ts", "**/testing/**", "e2e/**"];
const SOURCE = ["lib/**/*.ts", "app/**/*.{ts,tsx}", "components/**/*.{ts,tsx}"];

function importDirection(layer, index) {
  const above = [...LAYERS.slice(index + 1), "testing"].join("|");
  const patterns = [
    {
      regex: `^(@/lib/(${above})(/|$)|@/(app|components)/)`,
      message: `lib/${layer} imports only from the layers below it; lib/server hands down the rest.`,
    },
    { regex: `^(\\.\\./)+(lib|app|components)/`, message: "Import another layer as @/lib/…" },
  ];
  if (layer === "language") {
    patterns.push({
      regex: "^(node:)?(fs|http|https|net|child_process)(/|$)|^(next|@prisma)",
      message: "The language knows no files, network or database.",
    });
  }
  const outOfLayer = [{ regex: "^\\.\\./", message: "Import another layer as @/lib/…" }];
  return [
    { files: [`lib/${layer}/**`], patterns },
    { files: [`lib/${layer}/*`], patterns: [...patterns, ...outOfLayer] },
  ].map(({ files, patterns }) => ({
    files,
    ignores: TESTS,
    rules: { "no-restricted-imports": ["error", { patterns }] },
  }));
}

export default defineConfig(
  {
    ignores: [
      ...[".next", "dist", ".portico", "lib/db/generated", "bench/.peers", "next-env.d.ts"],
      ...["test-results", "playwright-report"],
    ],
  },
  js.configs.recommended,
  tseslint.configs.recommended,
  {
    rules: {
      // TypeScript checks names in the source; the rest runs in Node or in a page.
      "no-undef": "off",
      "require-yield": "off",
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
  LAYERS.flatMap(importDirection),
);
