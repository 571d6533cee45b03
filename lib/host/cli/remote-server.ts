// A running server, as `portico export --url` and `portico import --url` reach it.
import { z } from "zod";
import { messageOf, StartError } from "@/lib/kernel/base/errors";
import { type Files, MAX_IMPORT_BYTES } from "@/lib/host/transfer/files/layout";
import type { Export } from "@/lib/host/transfer/files/export";
import type { ImportRequest } from "@/lib/host/transfer/files/import";
import { exportAnswer, importAnswer } from "@/lib/host/transfer/files/schemas";

const refusal = z.object({ error: z.object({ code: z.string(), message: z.string() }) });

const MAY_HAVE_IMPORTED =
  " An import is made wholly or not at all: run it with --dry-run to see which it was.";

function readKey(): string {
  // A secret that was pasted, or read from a file, often ends with a line break.
  const key = process.env.PORTICO_API_KEY?.trim();
  if (!key) throw new StartError("--url needs an administrator's API key in PORTICO_API_KEY.");
  // `fetch` would quote such a key in its error.
  if (!/^[!-~]+$/.test(key)) throw new StartError("PORTICO_API_KEY holds more than a key.");
  return key;
}

export class RemoteServer {
  private readonly key = readKey();

  constructor(private readonly url: string) {}

  exportFiles(): Promise<Export> {
    return this.post("/admin/export", "{}", exportAnswer);
  }

  async importFiles(request: ImportRequest): Promise<string[]> {
    const { dryRun: dry_run, grantRoles: grant_roles, ...rest } = request;
    const body = JSON.stringify({ ...rest, dry_run, grant_roles });
    if (Buffer.byteLength(body) > MAX_IMPORT_BYTES) throw tooLarge(request.files);
    const doubt = dry_run ? "" : MAY_HAVE_IMPORTED;
    return (await this.post("/admin/import", body, importAnswer, doubt)).report;
  }

  /** `doubt` ends the message when the server may have acted, and its answer was lost. */
  private async post<Answer>(
    path: string,
    body: string,
    schema: z.ZodType<Answer>,
    doubt = "",
  ): Promise<Answer> {
    const { url } = this;
    const response = await fetch(`${url}/api/v1${path}`, {
      method: "POST",
      headers: { authorization: `Bearer ${this.key}`, "content-type": "application/json" },
      body,
      // The key and the files go to the address that was given, and to no other.
      redirect: "manual",
    }).catch((error: Error) => {
      const cause = (error.cause ?? error) as NodeJS.ErrnoException;
      const wasSent = /ECONNRESET|EPIPE|UND_ERR_(SOCKET|HEADERS)/.test(cause.code ?? "");
      const reason = messageOf(cause) || cause.code;
      throw new StartError(`${url} gave no answer: ${reason}.${wasSent ? doubt : ""}`);
    });
    const { status, ok } = response;
    const json: unknown = await response.json().catch(() => undefined);
    const answer = schema.safeParse(json);
    if (ok && answer.success) return answer.data;

    const location = response.headers.get("location");
    if (location) throw new StartError(`${url} redirects to ${location}. Check --url.`);
    const { code, message } = refusal.safeParse(json).data?.error ?? {};
    if (code === "unauthenticated" || code === "forbidden")
      throw new StartError(`${url} refused PORTICO_API_KEY. ${message}`);
    if (code === "not_found")
      throw new StartError(`${url} has no ${path}. Check --url, or upgrade that server.`);
    const foreign = `${url} answered ${status}, and not as Portico does. Check --url, and any proxy in front of it.`;
    throw new StartError(message ?? foreign + (ok || status >= 500 ? doubt : ""));
  }
}

function tooLarge(files: Files): StartError {
  const [largest] = Object.entries(files).sort(([, a], [, b]) => b.length - a.length);
  return new StartError(
    `A folder may be at most ${MAX_IMPORT_BYTES / 2 ** 20} MiB with --url. Its largest file is ${largest?.[0]}.`,
  );
}
