import { PorticoError } from "@/lib/kernel/base/errors";
import { type HttpCall, isReadMethod } from "../driver";

/** These would send a request elsewhere than its address says, or change how it is framed. */
const RESERVED =
  /^(host|content-length|transfer-encoding|connection|keep-alive|upgrade|expect|te|accept-encoding|proxy-.*|x-forwarded-host|x-(original|rewrite)-url)$/;
/** Many frameworks obey these, which would turn a read into a write. */
const METHOD_OVERRIDES = /^x-(http-method(-override)?|method-override)$/;
/**
 * These describe one message, so the connection's value is only a default. Any other header of the
 * connection's, such as a tenant's id, may be how an administrator confines scripts.
 */
const DEFAULTS = /^(accept(-.*)?|content-.*|user-agent|prefer|cache-control)$/;

/** A connection's `application/vnd.api+json` suits `json=`, but not a form. */
function contentType(implied: string | undefined, fixed: string | undefined): string | undefined {
  if (implied === undefined || fixed === undefined) return implied ?? fixed;
  const format = implied === "application/json" ? "json" : implied;
  return fixed.toLowerCase().includes(format) ? fixed : implied;
}

/** Joins a call's headers to the connection's. All names are in lower case. */
export function requestHeaders(
  { headers, method, bodyType }: HttpCall,
  fixed: Record<string, string>,
  credentialHeader: string | undefined,
): Record<string, string> {
  for (const [name, value] of Object.entries(headers)) {
    const overridesRead = isReadMethod(method) && METHOD_OVERRIDES.test(name);
    if (RESERVED.test(name) || overridesRead || name === credentialHeader) {
      throw new PorticoError("invalid_input", `The header "${name}" is not the script's to set.`);
    }
    if (Object.hasOwn(fixed, name) && fixed[name] !== value && !DEFAULTS.test(name)) {
      const problem = `The connection fixes the header "${name}", so a script cannot change it.`;
      throw new PorticoError("invalid_input", problem);
    }
  }
  const type = contentType(bodyType, fixed["content-type"]);
  return { "user-agent": "Portico", ...fixed, ...(type && { "content-type": type }), ...headers };
}
