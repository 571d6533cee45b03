/** The codes in `/sign-in?error=`. A page shows the text for a code, and never the code itself. */
const MESSAGES = {
  CredentialsSignin: "The email address or password is wrong.",
  TooManyAttempts:
    "Too many attempts for this account. Wait up to 15 minutes, or use a browser in which you have signed in before.",
  Unavailable: "Portico cannot check your sign-in right now. Try again in a moment.",
  SessionRequired: "Sign in to continue.",
  OAuthSignin: "The single sign-on provider could not be reached.",
  NoEmail: "The single sign-on provider did not give a verified email address.",
  TooManyGroups:
    "You are in too many groups for the single sign-on provider to list them, so Portico cannot tell your roles. Ask an administrator to have it send only the groups that are assigned to Portico, or app roles.",
  NoUserInfo:
    "The single sign-on provider did not give your address and roles: its UserInfo request failed. Try again, or ask an administrator to look in the server's log.",
  NoAccount: "You have no account here. Ask an administrator to add you, or to give you a role.",
  AccountDisabled: "Your account is disabled.",
  OtherIdentity: "This email address belongs to a different single sign-on account.",
};

export type SignInErrorCode = keyof typeof MESSAGES;

export function signInErrorMessage(code: string): string {
  return Object.hasOwn(MESSAGES, code)
    ? MESSAGES[code as SignInErrorCode]
    : "Signing in failed. Try again, or ask an administrator to look in the server's log.";
}
