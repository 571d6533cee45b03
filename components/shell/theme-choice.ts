export type Theme = "system" | "light" | "dark";

/** A cookie, so that the server sends the page in the right colours and nothing flashes. */
export const THEME_COOKIE = "portico-theme";

export function toTheme(value: string | undefined): Theme {
  return value === "light" || value === "dark" ? value : "system";
}
