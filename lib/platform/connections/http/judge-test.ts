import type { Proof } from "../driver";
import type { SettingsOf } from "../schemas";
import { SettingError } from "../setting-error";

const BETTER_PATH = "Set the test path to one that needs the credential, such as /me.";

function isSuccess(status: number): boolean {
  return status >= 200 && status < 300;
}

/** Says what the `status` of a GET of the test path proves, and throws if that is nothing. */
export async function judgeTest(
  { test_path, auth, secret_name }: SettingsOf<"http">,
  status: number,
  statusWithoutCredential: () => Promise<number>,
): Promise<Proof> {
  const answered = `${test_path ? `GET ${test_path}` : "The base URL"} answered ${status}`;
  const hasToken = auth.type === "oauth2";
  if (isSuccess(status)) {
    if (hasToken) return `The token URL gave a token. ${answered}.`;
    const canGoWithout = secret_name !== null && auth.type !== "path";
    const isOpen = canGoWithout && isSuccess(await statusWithoutCredential().catch(() => 0));
    if (!isOpen) return `${answered}.`;
    return { partly: `${answered}, but it does so without the credential too. ${BETTER_PATH}` };
  }
  if (status === 401 || status === 403) {
    if (hasToken)
      throw new SettingError("auth.scope", `${answered} to a new token. Check the scope.`);
    const advice = secret_name
      ? "Check the credential, and how it is sent."
      : "Enter a credential.";
    throw new SettingError("secret", `${answered}. ${advice}`);
  }
  if (status === 407) {
    throw new SettingError(undefined, "The proxy answered 407. Check the password in HTTP_PROXY.");
  }
  if (status === 429 || status >= 500) {
    throw new SettingError("base_url", `${answered}. Check the base URL, or try again later.`);
  }
  if (status < 400) {
    const advice =
      "That may be a login page. Check the base URL, the credential and the test path.";
    throw new SettingError("base_url", `${answered}, a redirect. ${advice}`);
  }
  const advice = "Check the base URL, and set the test path to one that exists, such as /me.";
  throw new SettingError(
    "test_path",
    `${hasToken ? "The token URL gave a token. " : ""}${answered}. ${advice}`,
  );
}
