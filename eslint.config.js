import js from "@eslint/js";
import reactHooks from "eslint-plugin-react-hooks";
import { defineConfig } from "eslint/config";
import tseslint from "typescript-eslint";

/** The parts of lib/, lowest first. Each imports only from those before it. */
const LAYERS = [
  "kernel/base",
  "kernel/data",
  "kernel/http",
  "kernel/telemetry",
  "kernel/db",
  "kernel/settings",
  "kernel/operations",
  "kernel/api",
  "kernel",
  "engine/language",
  "engine/executor",
  "access/audit",
  "access/identity",
  "access/secrets",
  "access/oauth",
  "platform/kv",
  "platform/connections",
  "platform",
  "scripts",
  "triggers",
  "triggers/endpoints/botcheck",
  "triggers/endpoints",
  "triggers/runs",
  "triggers/mcp",
  "toolfiles",
  "host/examples",
  "host/transfer",
  "host/server",
  "host/cli",
];
const TESTS = ["**/*.test.ts", "**/testing/**", "e2e/**"];
const SOURCE = ["lib/**/*.ts", "app/**/*.{ts,tsx}", "components/**/*.{ts,tsx}"];

/** A pattern for the files of `layer`, less those of the layers that lie inside it. */
function ownFiles(layer) {
  const inside = LAYERS.filter((other) => other.startsWith(`${layer}/`));
  const except = inside.map((other) => `(?!${other}/)`).join("");
  return `${except}${layer}(/|$)`;
}

function importDirection(layer, index) {
  const higher = [...LAYERS.slice(index + 1), "testing"].map(ownFiles).join("|");
  const useAlias = "Import another layer as @/lib/…";
  const patterns = [
    {
      regex: `^(@/lib/(${higher})|@/(app|components)/)`,
      message: `lib/${layer} imports only from lower layers. For the rest, lib/host/server passes it a callback.`,
    },
    { regex: `^(\\.\\./)+(lib|app|components)/`, message: useAlias },
  ];
  if (layer === "engine/language") {
    patterns.push(
      {
        regex: "^(node:)?(fs|http|https|net|child_process)(/|$)|^(next|@prisma)",
        message: "The language knows no files, network or database.",
      },
      {
        regex: "^@/lib/kernel/(?!data/)",
        message: "Of the kernel, the language uses only lib/kernel/data.",
      },
    );
  }
  const inside = LAYERS.filter((other) => other.startsWith(`${layer}/`));
  return [
    { files: [`lib/${layer}/**`], patterns },
    {
      files: [`lib/${layer}/*`],
      patterns: [...patterns, { regex: "^\\.\\./", message: useAlias }],
    },
  ].map(({ files, patterns }) => ({
    files,
    ignores: [...TESTS, ...inside.map((other) => `lib/${other}/**`)],
    rules: { "no-restricted-imports": ["error", { patterns }] },
  }));
}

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
          selector: "SpreadElement > :matches(ObjectExpression, ArrayExpression)",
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
  LAYERS.flatMap(importDirection),
);
