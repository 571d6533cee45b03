import { Refusal } from "@/lib/activity/refusal";
import { messageOf } from "@/lib/base/errors";
import type { DataRecord } from "@/lib/data/data";

export interface Form {
  fields: [name: string, value: string][];
  files: [name: string, file: DataRecord][];
}

export async function parseMultipart(bytes: Buffer, contentType: string): Promise<Form> {
  throw new Refusal("malformed_body", messageOf(bytes + contentType));
}
