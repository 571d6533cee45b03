import { randomUUID } from "node:crypto";
import type { ApiCaller } from "./api-caller";
import { ADMIN } from "./deployment";

/** A new user and a key of theirs. Give a password only if they will sign in: hashing is slow. */
export async function addUser(
  portico: ApiCaller,
  roles: string[],
  { email = `user-${randomUUID().slice(0, 8)}@example.com`, password = "" } = {},
) {
  const user = await portico.ok("POST", "/admin/users", {
    email,
    roles,
    password: password || undefined,
  });
  const key = await addKey(portico, { user_email: email });
  return { id: user.id as string, email, password, key: key.key, keyId: key.id };
}

/** `fields` are those of `POST /admin/api-keys`, such as `endpoints` for a narrow key. */
export function addKey(portico: ApiCaller, fields = {}): Promise<{ id: string; key: string }> {
  return portico.ok("POST", "/admin/api-keys", { name: "test key", ...fields });
}

function cookiesOf(response: Response): string {
  return response.headers
    .getSetCookie()
    .map((cookie) => cookie.split(";")[0])
    .join("; ");
}

/** Posts a form to next-auth as its own client does, with its CSRF token. */
export async function postAuthForm(portico: ApiCaller, action: string, fields = {}, cookie = "") {
  const first = await portico.fetch("/api/auth/csrf");
  const { csrfToken } = (await first.json()) as any;
  const response = await portico.fetch(`/api/auth/${action}`, {
    method: "POST",
    headers: { cookie: `${cookiesOf(first)}; ${cookie}` },
    body: new URLSearchParams({ csrfToken, json: "true", ...fields }),
  });
  const url = new URL(((await response.json()) as any).url, portico.url);
  return { response, url, error: url.searchParams.get("error"), cookie: cookiesOf(response) };
}

/** Signs in by password. `headers` go with any request; `cookie` alone is enough for a read. */
export async function browserSession(
  portico: ApiCaller,
  { email, password }: { email: string; password: string } = ADMIN,
) {
  const { cookie, error } = await postAuthForm(portico, "callback/credentials", {
    email,
    password,
  });
  if (error) throw new Error(`${email} could not sign in: ${error}`);
  const me = await portico.ok("GET", "/portal/me", undefined, { headers: { cookie } });
  const csrfToken: string = me.csrf_token;
  return { cookie, csrfToken, headers: { cookie, "x-csrf-token": csrfToken } };
}
