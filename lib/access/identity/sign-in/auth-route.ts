import { createRequire } from "node:module";
import { parse as parseCookies, serialize as serializeCookie } from "cookie";
import type { NextApiRequest, NextApiResponse } from "next";
import { PorticoError } from "@/lib/kernel/base/errors";
import type { Revisions } from "@/lib/kernel/db/revisions";
import type { HttpRequest, HttpResponse, Route } from "@/lib/kernel/http/records";
import { JSON_TYPE, textResponse } from "@/lib/kernel/http/responses";
import { browserCookieName, KNOWN_BROWSER_SECONDS } from "../known-browsers";
import { authOptions, type BrowserCookie, type SignInServices } from "./auth-options";

const ROOT = "/api/auth";
const MAX_BODY_BYTES = 16 * 1024;

// It is CommonJS with a `default` property, which Node and bundlers would import differently.
const require = createRequire(import.meta.url);

interface Dependencies extends SignInServices {
  revisions: Revisions;
  baseUrl(request: HttpRequest): string;
}

async function readFields(request: HttpRequest): Promise<unknown> {
  const text = new TextDecoder().decode(await request.readBody(MAX_BODY_BYTES));
  if (!request.headers["content-type"]?.includes("json") || !text) {
    return Object.fromEntries(new URLSearchParams(text));
  }
  try {
    return JSON.parse(text);
  } catch {
    throw new PorticoError("invalid_input", "The body is not valid JSON.");
  }
}

/** The few methods of Next.js's response that next-auth calls, writing into `response`. */
function recorder(response: HttpResponse): NextApiResponse {
  const writer = {
    status: (status: number) => ((response.status = status), writer),
    getHeader: (name: string) => response.headers[name.toLowerCase()],
    setHeader: (name: string, value: string) => (response.headers[name.toLowerCase()] = value),
    json: (value: unknown) => writer.send(value),
    end: () => {},
    send(value: unknown): void {
      if (typeof value === "object") response.headers["content-type"] = JSON_TYPE;
      response.body = typeof value === "string" ? value : JSON.stringify(value);
    },
  };
  return writer as unknown as NextApiResponse;
}

function browserCookie(
  cookies: NextApiRequest["cookies"],
  response: HttpResponse,
  secure: boolean,
): BrowserCookie {
  const name = browserCookieName(secure);
  const lasting = { path: ROOT, maxAge: KNOWN_BROWSER_SECONDS, httpOnly: true, secure };
  return {
    sent: cookies[name],
    set(value) {
      // next-auth adds its own cookies to these afterwards.
      response.headers["set-cookie"] = [
        serializeCookie(name, value, { ...lasting, sameSite: "lax" }),
      ];
    },
  };
}

/** Serves next-auth beside the other routes, so that signing in needs no page to be built. */
export function authRoute(dependencies: Dependencies): Route {
  // It takes its own address from the headers below only when this is set.
  process.env.AUTH_TRUST_HOST = "1";
  return {
    path: ROOT,
    template: `${ROOT}/{action...}`,
    async handle(request) {
      const action = request.path.slice(ROOT.length + 1).split("/");
      // That action would let anyone write to the server's log.
      if (action[0] === "_log") throw new PorticoError("not_found", "There is no such route.");
      await dependencies.revisions.fresh();
      dependencies.audit.requireRoom();
      const { host, protocol } = new URL(dependencies.baseUrl(request));
      const incoming = {
        method: request.method,
        headers: { host, "x-forwarded-proto": protocol.replace(":", "") },
        cookies: parseCookies(request.headers.cookie ?? ""),
        query: { ...Object.fromEntries(new URLSearchParams(request.query)), nextauth: action },
        body: await readFields(request),
      } as unknown as NextApiRequest;
      const response = textResponse(200, "text/plain; charset=utf-8", "");
      const { default: nextAuth } = require("next-auth/next") as typeof import("next-auth/next");
      const browser = browserCookie(incoming.cookies, response, dependencies.secureCookies);
      const options = authOptions(dependencies, browser);
      const signOut = options.events?.signOut;
      let signingOut: unknown;
      options.events = {
        ...options.events,
        signOut: (message) => (signingOut = signOut?.(message)),
      };
      await nextAuth(incoming, recorder(response), options);
      // next-auth only logs a session that could not be ended, and would clear its cookie anyway.
      await Promise.resolve(signingOut).catch((cause: unknown) => {
        throw new PorticoError("unavailable", "The session could not be ended.", { cause });
      });
      return response;
    },
  };
}
