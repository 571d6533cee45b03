import fs from "node:fs";
import path from "node:path";
import { z } from "zod";
import { messageOf, StartError } from "@/lib/kernel/base/errors";
import type { McpFlags } from "../flags";
import type { FolderPaths } from "../folders";
import { readToml } from "../metadata";
import { folderFlags, libraryFlags, requireFolder } from "../read-flags";

/** What is served, from the flags or from an app bundle. */
export interface App {
  mcp: boolean;
  jsonRpc: boolean;
  folders: FolderPaths;
  libraryFolders: string[];
  webRoot?: string;
  /** A file, or a bundle's `module.function`. */
  setup?: string;
}

const manifest = z.object({
  main: z.string().optional(),
  libs: z.array(z.string()).default(["lib"]),
  serve: z.array(z.enum(["http", "mcp", "json-rpc"])).default([]),
});

type Bundle = z.output<typeof manifest> & { root: string };

async function packageFolder(source: string): Promise<string> {
  if (/^https?:/i.test(source)) {
    throw new StartError(`--package: ${source} is a URL. Download it, and give the file's path.`);
  }
  if (fs.existsSync(source) && fs.statSync(source).isDirectory()) return fs.realpathSync(source);
  return (await import("./zip-package")).unpackPackage(source);
}

async function readBundle(source: string): Promise<Bundle> {
  const root = await packageFolder(source);
  try {
    return { root, ...readToml(root, path.join(root, "manifest.toml"), manifest) };
  } catch (error) {
    throw new StartError(`--package: ${messageOf(error)}`);
  }
}

function folderIn({ root }: Bundle, name: string): string | undefined {
  const folder = path.join(root, name);
  return fs.existsSync(folder) ? requireFolder("--package", folder) : undefined;
}

function bundleApp(bundle: Bundle, flags: McpFlags, script: string | undefined): App {
  const { mcpTools, mcpResources, mcpPrompts, libpath, webRoot } = flags;
  if (mcpTools || mcpResources || mcpPrompts || libpath?.length || webRoot || script) {
    throw new StartError(
      "--package: an app bundle brings its own folders and set-up script, so it cannot go with " +
        "--mcp-tools, --mcp-resources, --mcp-prompts, --libpath, --web-root or a script.",
    );
  }
  const { root, main, serve } = bundle;
  if (!flags.server && serve.every((protocol) => protocol === "http")) {
    throw new StartError("--package: this bundle serves only HTTP, so it needs --server.");
  }
  const [tools, resources, prompts] = ["tools", "resources", "prompts"].map((name) =>
    folderIn(bundle, name),
  );
  return {
    mcp: serve.includes("mcp") || flags.mcpExecScript === true,
    // Stdio carries one protocol, and MCP has it unless --json-rpc asks.
    jsonRpc:
      flags.jsonRpc || (serve.includes("json-rpc") && (!!flags.server || !serve.includes("mcp"))),
    folders: serve.includes("mcp") ? { tools, resources, prompts } : {},
    libraryFolders: [],
    webRoot: folderIn(bundle, "webroot"),
    setup: main?.endsWith(".py") ? path.join(root, main) : main,
  };
}

function flagsApp(flags: McpFlags, script: string | undefined): App {
  const mcp = Boolean(flags.mcpTools || flags.mcpExecScript);
  if (!mcp && !flags.jsonRpc && !(flags.server && (script || flags.webRoot))) {
    throw new StartError(
      "Nothing to serve: give --mcp-tools, --mcp-exec-script, --json-rpc or an app bundle. " +
        "--mcp-resources and --mcp-prompts only add to those.",
    );
  }
  if (mcp && flags.jsonRpc && !flags.server) {
    throw new StartError("--json-rpc: stdio carries one protocol. Add --server to serve MCP too.");
  }
  return {
    mcp,
    jsonRpc: flags.jsonRpc ?? false,
    folders: folderFlags(flags),
    libraryFolders: libraryFlags(flags),
    webRoot: flags.webRoot && requireFolder("--web-root", flags.webRoot),
    setup: script && path.resolve(script),
  };
}

export async function resolveApp(flags: McpFlags, script: string | undefined): Promise<App> {
  const bundles = await Promise.all((flags.package ?? []).map(readBundle));
  const [served, another] = bundles.filter((bundle) => bundle.serve.length > 0);
  if (another) throw new StartError("--package: only one package may declare `serve`.");
  const app = served ? bundleApp(served, flags, script) : flagsApp(flags, script);
  const libraries = bundles.flatMap((bundle) =>
    bundle.libs.flatMap((name) => folderIn(bundle, name) ?? []),
  );
  return { ...app, libraryFolders: [...app.libraryFolders, ...libraries] };
}
