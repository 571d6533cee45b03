import fs from "node:fs";
import { messageOf } from "@/lib/kernel/base/errors";
import { compile, error, type Module, type Program } from "@/lib/engine/language";
import { findModuleFile, utf8 } from "../read-files";
import type { FileProgram } from "./contract";
import { HOST_MODULE } from "./host-module";
import content from "./python/_content.py?raw";
import files from "./python/_files.py?raw";
import handler from "./python/_handler.py?raw";
import http from "./python/http.py?raw";
import jsonrpc from "./python/jsonrpc.py?raw";
import mcp from "./python/mcp.py?raw";
import os from "./python/os.py?raw";
import osPath from "./python/os.path.py?raw";
import pathlib from "./python/pathlib.py?raw";
import requests from "./python/requests.py?raw";
import runtime from "./python/runtime.py?raw";
import subprocess from "./python/subprocess.py?raw";
import sys from "./python/sys.py?raw";
import tool from "./python/tool.py?raw";

const OWN_SOURCES = new Map([
  ["_content", content],
  ["_files", files],
  ["_handler", handler],
  ["os", os],
  ["os.path", osPath],
  ["pathlib", pathlib],
  ["requests", requests],
  ["subprocess", subprocess],
  ["sys", sys],
  ["scriptling.mcp.tool", tool],
  ["scriptling.runtime", runtime],
  ["scriptling.runtime.http", http],
  ["scriptling.runtime.jsonrpc", jsonrpc],
  ["scriptling.runtime.mcp", mcp],
]);

const ownPrograms = new Map<string, Program>();

/** Throws an `Error` with a `file:line:column: message` line for each fault. */
function compileFile(filename: string, source: string): Program {
  const compiled = compile(source, {
    dialect: "python",
    filename,
    predeclared: ["__file__", "open"],
  });
  if (compiled.ok) return compiled.program;
  const lines = compiled.errors.map((at) => `${filename}:${at.line}:${at.column}: ${at.message}`);
  throw new Error(lines.join("\n"));
}

export function ownModule(name: string): Program | undefined {
  const source = OWN_SOURCES.get(name);
  if (source !== undefined && !ownPrograms.has(name)) {
    ownPrograms.set(name, compileFile(`<${name}>`, source));
  }
  return ownPrograms.get(name);
}

/** A file and the files that it imports, each compiled once until the next reload. */
export class LinkedFile {
  private readonly programs = new Map<string, Program>();

  constructor(readonly content: FileProgram) {}

  get entry(): Program {
    return this.program(this.content.file, () => this.content.source);
  }

  load(name: string, importer: Program): Program | Module | undefined {
    if ([...ownPrograms.values()].includes(importer)) {
      if (name === "_host") return HOST_MODULE;
      return name === "_entry" ? this.entry : ownModule(name);
    }
    const refusal = this.whyWithheld(name);
    if (refusal) throw error("ImportError", `${name} cannot be imported: ${refusal}`);
    return (name.startsWith("_") ? undefined : ownModule(name)) ?? this.library(name);
  }

  whyWithheld(name: string): string | undefined {
    return this.content.withheld.find(([it]) => `${name}.`.startsWith(`${it}.`))?.[1];
  }

  private library(name: string): Program | undefined {
    const known = this.programs.get(name);
    const file = known ? undefined : findModuleFile(name, this.content.searchPath);
    if (!file) return known;
    try {
      const program = this.program(file, () => utf8.decode(fs.readFileSync(file)));
      this.programs.set(name, program);
      return program;
    } catch (cause) {
      throw error("ImportError", `${name} is broken: ${messageOf(cause)}`);
    }
  }

  private program(file: string, read: () => string): Program {
    const program = this.programs.get(file) ?? compileFile(file, read());
    this.programs.set(file, program);
    return program;
  }
}
