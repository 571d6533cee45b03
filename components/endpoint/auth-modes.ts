export const AUTH_MODES = [
  { value: "signed_in", label: "Signed in", description: "An API key or a browser session." },
  { value: "public", label: "Public", description: "Anyone who passes the bot check." },
  {
    value: "signature",
    label: "Signed webhook",
    description: "A service such as Stripe or GitHub.",
  },
] as const;

export function authModeLabel(mode: string): string {
  return AUTH_MODES.find(({ value }) => value === mode)?.label ?? mode;
}
