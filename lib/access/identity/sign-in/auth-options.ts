import type { AuthOptions, LoggerInstance } from "next-auth";
import { decode, encode } from "next-auth/jwt";
import type { CredentialsConfig } from "next-auth/providers/credentials";
import type { Audit } from "@/lib/access/audit/audit-event";
import { messageOf, PorticoError } from "@/lib/kernel/base/errors";
import type { RootKey } from "@/lib/kernel/base/root-key";
import { accountEvent } from "@/lib/access/identity/account-event";
import { emailField } from "@/lib/access/identity/fields";
import type { KnownBrowsers } from "@/lib/access/identity/known-browsers";
import type { Passwords } from "@/lib/access/identity/passwords";
import { SESSION_SECONDS, type Sessions } from "@/lib/access/identity/sessions";
import { signInErrorMessage } from "@/lib/access/identity/sign-in-errors";
import type { User, Users } from "@/lib/access/identity/users";
import type { Logger } from "@/lib/kernel/telemetry/logger";
import { type Claims, readEmail } from "./claims";
import { oidcProvider } from "./oidc-provider";
import type { RefusedSignIns } from "./refused-sign-ins";
import { SignInRefusal } from "./sign-in-refusal";
import type { SsoAccounts } from "./sso-accounts";

export interface SignInServices {
  users: Users;
  passwords: Passwords;
  sessions: Sessions;
  browsers: KnownBrowsers;
  refusedSignIns: RefusedSignIns;
  ssoAccounts: SsoAccounts | undefined;
  audit: Audit;
  rootKey: RootKey;
  log: Logger;
  secureCookies: boolean;
}

/** The cookie by which a browser is known. */
export interface BrowserCookie {
  sent: string | undefined;
  set(value: string): void;
}

const SIGN_IN_PAGE = "/sign-in";

/** Only the message: next-auth's details may hold a provider's tokens. */
function loggerFor(log: Logger): LoggerInstance {
  return {
    error(code, details) {
      const message = messageOf(details instanceof Error ? details : details.error);
      // The first is only a cookie whose session has ended.
      log[code === "JWT_SESSION_ERROR" ? "debug" : "warn"](`Sign-in: ${code}: ${message}`);
    },
    warn: (code) => log.debug(`Sign-in: ${code}`),
    debug: () => {},
  };
}

function refusalFor(error: unknown, log: Logger): SignInRefusal {
  if (error instanceof SignInRefusal) return error;
  if (!(error instanceof PorticoError)) log.error({ err: error }, "A sign-in failed");
  const throttled = error instanceof PorticoError && error.code === "rate_limited";
  return new SignInRefusal(throttled ? "TooManyAttempts" : "Unavailable");
}

/** The options for one request: they remember the session that it starts. */
export function authOptions(services: SignInServices, browser: BrowserCookie): AuthOptions {
  const { users, passwords, sessions, browsers, ssoAccounts, audit, log } = services;
  let startedSession: string | undefined;

  async function signIn(means: string, address: unknown, find: () => Promise<User>): Promise<User> {
    try {
      const user = await find();
      browser.set(await browsers.remember(user.id, browser.sent));
      startedSession = await sessions.start(user);
      audit.record(accountEvent("sign_in", means, user));
      return user;
    } catch (error) {
      const refusal = refusalFor(error, log);
      // What is typed as an address may be a password, so only a user's address is recorded.
      const email = emailField.safeParse(address).data;
      const user = email ? await users.byEmail(email).catch(() => null) : null;
      const reason = signInErrorMessage(refusal.code);
      services.refusedSignIns.record(accountEvent("sign_in", means, user, reason));
      throw refusal;
    }
  }

  const passwordProvider: CredentialsConfig = {
    id: "credentials",
    name: "Password",
    type: "credentials",
    credentials: { email: { type: "email" }, password: { type: "password" } },
    async authorize(credentials) {
      const email = emailField.safeParse(credentials?.email).data;
      const password: unknown = credentials?.password;
      const { id } = await signIn("password", email, async () => {
        if (!email || typeof password !== "string") throw new SignInRefusal("CredentialsSignin");
        const knownAs = await browsers.recognize(email, browser.sent);
        const user = await passwords.check(email, password, knownAs);
        if (!user) throw new SignInRefusal("CredentialsSignin");
        return user;
      });
      return { id };
    },
  };

  return {
    secret: services.rootKey.derive("sign-in").toString("hex"),
    useSecureCookies: services.secureCookies,
    providers: [
      passwordProvider,
      ...(ssoAccounts ? [oidcProvider(ssoAccounts.settings, log)] : []),
    ],
    pages: { signIn: SIGN_IN_PAGE, error: SIGN_IN_PAGE },
    logger: loggerFor(log),
    session: { strategy: "jwt", maxAge: SESSION_SECONDS },
    // A password sign-in must use the "jwt" strategy, but a JWT cannot be taken back. So the
    // session's cookie is a stored session's token. The salted ones are OIDC's state and nonce.
    jwt: {
      encode: (params) => (params.salt ? encode(params) : String(params.token?.session)),
      async decode(params) {
        if (params.salt) return decode(params);
        const user = params.token ? await sessions.userOf(params.token) : null;
        return user && { session: params.token, sub: user.id, email: user.email };
      },
    },
    callbacks: {
      async signIn({ account, profile }) {
        if (ssoAccounts && account?.type === "oauth") {
          const claims = profile as Claims;
          const email = readEmail(claims, ssoAccounts.settings.emailClaim);
          await signIn("oidc", email, () => ssoAccounts.admit(claims));
        }
        return startedSession !== undefined;
      },
      jwt: ({ token }) => ({ session: startedSession, ...token }),
    },
    events: {
      async signOut({ token }) {
        if (!token) return;
        await sessions.end(String(token.session));
        const user = { id: String(token.sub), email: String(token.email) };
        audit.record(accountEvent("sign_out", "session", user));
      },
    },
  };
}
