// The ESLint rule that keeps lib/ in layers. It judges the file that an import reaches, since the
// import's text does not show that: `../x` leaves a layer from one folder, and not from the next.
import path from "node:path";

const ROOT = path.resolve(import.meta.dirname, "..");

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

const isWithin = (file, folder) => `${file}/`.startsWith(`${folder}/`);

/** The innermost layer that holds a file. */
function layerOf(file) {
  const around = LAYERS.filter((layer) => isWithin(file, `lib/${layer}`));
  return around.sort((a, b) => b.length - a.length)[0];
}

function faultOf(importer, specifier) {
  const isRelative = specifier.startsWith(".");
  if (!isRelative && !specifier.startsWith("@/")) return undefined;
  const target = isRelative
    ? path.posix.join(path.posix.dirname(importer), specifier)
    : path.posix.normalize(specifier.slice("@/".length));
  if (!/^(lib|app|components)\//.test(target)) return undefined;

  const [own, other] = [layerOf(importer), layerOf(target)];
  if (!other || LAYERS.indexOf(other) > LAYERS.indexOf(own)) {
    return `lib/${own} imports only from lower layers. For the rest, lib/host/server passes it a callback.`;
  }
  if (isRelative && !isWithin(target, `lib/${own}`)) return "Import another layer as @/lib/…";
  return undefined;
}

export const layers = {
  create(context) {
    const importer = path.relative(ROOT, context.filename).replaceAll(path.sep, "/");
    if (!layerOf(importer)) {
      const message = "This folder is in no layer. Add it to LAYERS in scripts/layers.js.";
      return { Program: () => context.report({ loc: { line: 1, column: 0 }, message }) };
    }
    function check({ source }) {
      const message = typeof source?.value === "string" && faultOf(importer, source.value);
      if (message) context.report({ node: source, message });
    }
    return {
      ImportDeclaration: check,
      ImportExpression: check,
      ExportAllDeclaration: check,
      ExportNamedDeclaration: check,
      TSImportType: check,
    };
  },
};
