import { type NextRequest, NextResponse } from "next/server";

/** The bot-check page can try a provider's widget, once an administrator has chosen one. */
const WIDGET_HOSTS =
  "https://challenges.cloudflare.com https://hcaptcha.com https://*.hcaptcha.com";

function contentSecurityPolicy(nonce: string): string {
  // React rebuilds stack traces with `eval`, under `next dev` alone.
  const development = process.env.NODE_ENV === "development" ? " 'unsafe-eval'" : "";
  return [
    "default-src 'none'",
    `script-src 'self' 'nonce-${nonce}' 'strict-dynamic'${development}`,
    // Monaco writes style elements and attributes, and takes no nonce.
    "style-src 'self' 'unsafe-inline'",
    "img-src 'self' data:",
    "font-src 'self' data:",
    "worker-src 'self' blob:",
    `connect-src 'self' ${WIDGET_HOSTS}`,
    `frame-src 'self' ${WIDGET_HOSTS}`,
    "form-action 'self'",
    "frame-ancestors 'none'",
    "base-uri 'none'",
  ].join("; ");
}

/** Gives every page its security headers. Next.js finds the nonce in the request's copy. */
export function proxy(request: NextRequest): NextResponse {
  const policy = contentSecurityPolicy(btoa(crypto.randomUUID()));
  const headers = new Headers(request.headers);
  headers.set("content-security-policy", policy);
  const response = NextResponse.next({ request: { headers } });
  response.headers.set("content-security-policy", policy);
  response.headers.set("x-content-type-options", "nosniff");
  response.headers.set("x-frame-options", "DENY");
  response.headers.set("referrer-policy", "same-origin");
  response.headers.set("permissions-policy", "camera=(), microphone=(), geolocation=()");
  if (process.env.PORTICO_PUBLIC_URL?.startsWith("https:")) {
    response.headers.set("strict-transport-security", "max-age=31536000");
  }
  return response;
}

// Pages only: the API, endpoints, bot checks and MCP set headers of their own.
export const config = {
  matcher: "/((?!api/|endpoints/|botcheck/|mcp$|mcp/|_next/static/).*)",
};
