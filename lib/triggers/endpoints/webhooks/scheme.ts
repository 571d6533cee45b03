import type { IncomingHttpHeaders } from "node:http";
import type { HttpRequest, HttpResponse } from "@/lib/kernel/http/records";
import type { Key, Message } from "./keys";

/** A request as its sender made it. */
export interface Delivery extends Pick<HttpRequest, "path" | "query" | "headers"> {
  /** Portico's address as the sender knows it, such as `https://portico.example.com`. */
  baseUrl: string;
  body: Buffer;
}

/** What a sender signs beside the body. */
export interface Stamp {
  id?: string;
  timestamp?: string;
}

/** How one sender proves that a request is its own. */
export interface Scheme {
  /** Every header that it needs. The first holds the signature. */
  headers: readonly [string, ...string[]];
  /** Takes and gives the values of `headers`, in their order. */
  read(values: string[]): Stamp & { signatures: string[] };
  write(signature: string, stamp: Required<Stamp>): string[];
  /** Throws a `Refusal` when the secret holds no such key. */
  key(secret: string, headers: IncomingHttpHeaders): Key;
  /** Each thing that the sender may have signed, the usual one first. */
  messages(delivery: Delivery, stamp: Stamp): [Message, ...Message[]];
  /** How many seconds a timestamp may be behind the clock, and ahead of it. Default: any. */
  tolerance?: { behind: number; ahead?: number };
  /** The first header holds the secret itself. */
  sendsSecret?: boolean;
  /** The query that the sender would use, when it adds to the one in the address. */
  query?(delivery: Delivery): string;
  /** What a wrong signature fails to match. Default: the body. */
  covers?(delivery: Delivery): string;
  /** Portico's own answer, when this signed JSON body only tests the address. */
  handshake?(event: unknown, key: Key): HttpResponse | undefined;
}
