import type { Data, DataRecord } from "@/lib/kernel/data/data";
import { MIB } from "@/lib/engine/executor/job";
import { Allowance } from "../running/allowance";
import type { HookList } from "../hooks";
import type { Outputs } from "../types";

const MAX_NOTED_BYTES = 8 * MIB;

/** Stands in for a run's outputs in a draft or a test: it checks and notes them, and stores nothing. */
export class NotedOutputs implements Outputs {
  readonly noted: DataRecord[] = [];
  private readonly allowance = new Allowance(MAX_NOTED_BYTES);

  constructor(private readonly hooks: HookList) {}

  async export(name: string, rows: Data, format: string): Promise<Data> {
    const size = await this.hooks.measureExport(name, rows, format);
    this.noted.push({ name, format, size, rows: this.kept(rows) });
    return { name, format, size };
  }

  async publishData(name: string, data: Data): Promise<Data> {
    await this.hooks.measureExport(name, "", "html");
    this.noted.push({ name, format: "html", data: this.kept(data) });
    return { name, format: "html" };
  }

  private kept(content: Data): Data {
    return this.allowance.take(content) ? content : null;
  }
}
