import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";

export const GENERATIONS = ["2026-07-28", "2025"] as const;
export type Generation = (typeof GENERATIONS)[number];

/** The official client, held to one generation of the protocol. */
export function newClient(generation: Generation): Client {
  const mode = generation === "2025" ? "legacy" : { pin: generation };
  return new Client({ name: "portico-tests", version: "1" }, { versionNegotiation: { mode } });
}

export async function connectClient(url: string, generation: Generation, key?: string) {
  const client = newClient(generation);
  const headers = key ? { authorization: `Bearer ${key}` } : undefined;
  await client.connect(
    new StreamableHTTPClientTransport(new URL("/mcp", url), { requestInit: { headers } }),
  );
  return client;
}

/** Counts `tools/list_changed`, on whichever stream the generation uses for it. */
export async function watchToolList(client: Client, generation: Generation) {
  const heard = { count: 0 };
  client.setNotificationHandler("notifications/tools/list_changed", () => void heard.count++);
  if (generation !== "2025") await client.listen({ toolsListChanged: true });
  return heard;
}

export function textOf(result: any): string {
  return result.content.map((block: any) => block.text ?? "").join("");
}

/** One POST as curl would send it: no handshake and no Accept list. */
export async function postRpc(url: string, message: unknown, headers: Record<string, string> = {}) {
  const response = await fetch(`${url}/mcp`, {
    method: "POST",
    headers: { "content-type": "application/json", ...headers },
    body:
      typeof message === "string"
        ? message
        : JSON.stringify({ jsonrpc: "2.0", id: 1, ...message! }),
  });
  const text = await response.text();
  const body: any = response.headers.get("content-type")?.includes("json")
    ? JSON.parse(text)
    : undefined;
  return { status: response.status, headers: response.headers, text, body };
}

/** A caller with a bearer credential, who uses no SDK. */
export function bareCaller(url: string, key: string) {
  const send = (message: object) => postRpc(url, message, { authorization: `Bearer ${key}` });
  const call = async (name: string, args?: object) => {
    const { body, text } = await send({ method: "tools/call", params: { name, arguments: args } });
    if (!body?.result) throw new Error(`${name}: ${text}`);
    return { text: textOf(body.result), isError: body.result.isError === true };
  };
  return {
    send,
    call,
    async tools(): Promise<any[]> {
      return (await send({ method: "tools/list" })).body.result.tools;
    },
    async toolNames(): Promise<string[]> {
      return (await this.tools()).map((tool) => tool.name);
    },
    /** The JSON answer of a call that must succeed. */
    async json(name: string, args?: object): Promise<any> {
      const { text, isError } = await call(name, args);
      if (isError) throw new Error(`${name}: ${text}`);
      return JSON.parse(text);
    },
    /** The message of a call that must fail. */
    async refusal(name: string, args?: object): Promise<string> {
      const { text, isError } = await call(name, args);
      if (!isError) throw new Error(`${name} was not refused: ${text}`);
      return text;
    },
  };
}
