import { hash, randomBytes } from "node:crypto";

export function randomToken(): string {
  return randomBytes(32).toString("base64url");
}

/** A token is too long to guess, so a fast hash protects it as well as a slow one would. */
export function hashToken(token: string): string {
  return hash("sha256", token, "base64url");
}
