import type { Actor } from "@/lib/kernel/base/actor";
import { PorticoError } from "@/lib/kernel/base/errors";
import type { Data, DataRecord } from "@/lib/kernel/data/data";
import { sizeOf } from "@/lib/kernel/data/size";
import { notExported, type OutputFile } from "@/lib/platform/tool";
import { MIB } from "@/lib/engine/executor/job";
import { Allowance } from "../running/allowance";
import type { HookList } from "../hooks";
import type { Outputs } from "../types";

const MAX_NOTED_BYTES = 8 * MIB;
const MAX_HELD_BYTES = 64 * MIB;

type MakeFile = () => Promise<OutputFile>;

function notHeld(): never {
  throw new PorticoError("too_large", "A draft can attach only its first 64 MiB of outputs.");
}

/** Stands in for a run's outputs in a draft, a test or a replay: it checks and notes them, and stores nothing. */
export class NotedOutputs implements Outputs {
  readonly noted: DataRecord[] = [];
  private readonly allowance = new Allowance(MAX_NOTED_BYTES);
  private readonly versions = new Map<string, MakeFile[]>();
  private heldBytes = 0;

  /** Only a draft can send mail, and so only a draft gives `draft` and has its files held. */
  constructor(
    private readonly hooks: HookList,
    private readonly draft?: { actor: Actor; scriptId: string },
  ) {}

  async export(name: string, rows: Data, format: string): Promise<Data> {
    const file = await this.hooks.outputPreviews().export(name, rows, format);
    const { size } = file;
    this.noted.push({ name, format, size, rows: this.kept(rows) });
    return { name, format, size, version: this.hold(name, size, async () => file) };
  }

  async publishData(name: string, data: Data): Promise<Data> {
    const previews = this.hooks.outputPreviews();
    await previews.export(name, "", "html");
    this.noted.push({ name, format: "html", data: this.kept(data) });
    const page = this.versions.get(name)?.at(-1);
    // Made only if it is attached, since a draft may be tried before any run has stored the page.
    const make: MakeFile = async () =>
      previews.publishData(this.draft ?? notHeld(), name, data, await page?.());
    return { name, format: "html", version: this.hold(name, sizeOf(data, MAX_HELD_BYTES), make) };
  }

  async file(name: string, version?: number): Promise<OutputFile> {
    const versions = this.versions.get(name) ?? [];
    const make = versions[(version ?? versions.length) - 1];
    if (!make) throw notExported(name);
    return make();
  }

  /** Gives the version, which counts from 1 here. */
  private hold(name: string, size: number, make: MakeFile): number {
    const fits = this.draft !== undefined && this.heldBytes + size <= MAX_HELD_BYTES;
    if (fits) this.heldBytes += size;
    const versions = this.versions.get(name) ?? [];
    this.versions.set(name, versions);
    return versions.push(fits ? make : notHeld);
  }

  private kept(content: Data): Data {
    return this.allowance.take(content) ? content : null;
  }
}
