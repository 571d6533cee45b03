import { ADMIN } from "./deployment";

export interface CallOptions {
  /** The API key: the administrator's by default, and none for `null`. */
  key?: string | null;
  headers?: Record<string, string>;
}

/** Real HTTP calls to a running Portico. */
export class ApiCaller {
  readonly adminKey = ADMIN.key;
  url = "";

  /** Any path, with no credential unless `init` has one. */
  fetch(path: string, init?: RequestInit): Promise<Response> {
    return fetch(this.url + path, { redirect: "manual", ...init });
  }

  /** A path under /api/v1. */
  async api(method: string, path: string, body?: unknown, options: CallOptions = {}) {
    const { key = this.adminKey, headers } = options;
    const response = await this.fetch(`/api/v1${path}`, {
      method,
      body: body === undefined || typeof body === "string" ? body : JSON.stringify(body),
      headers: {
        "content-type": "application/json",
        ...(key && !headers?.cookie && { authorization: `Bearer ${key}` }),
        ...headers,
      },
    });
    const text = await response.text();
    const isJson = text && response.headers.get("content-type")?.includes("json");
    const parsed: any = isJson ? JSON.parse(text) : undefined;
    return { status: response.status, headers: response.headers, text, body: parsed };
  }

  /** Like `api`, for a call that must succeed. It returns the body. */
  async ok(method: string, path: string, body?: unknown, options?: CallOptions): Promise<any> {
    const answer = await this.api(method, path, body, options);
    if (answer.status >= 300) throw new Error(`${method} ${path}: ${answer.status} ${answer.text}`);
    return answer.body;
  }
}
