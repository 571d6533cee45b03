import { createHash, timingSafeEqual } from "node:crypto";
import type { HttpRequest } from "./records";

const digest = (text: string): Buffer => createHash("sha256").update(text).digest();

export function sendsBearerToken(request: HttpRequest, token: string): boolean {
  const sent = /^Bearer +(.+)$/i.exec(request.headers.authorization ?? "")?.[1] ?? "";
  return timingSafeEqual(digest(sent), digest(token));
}
