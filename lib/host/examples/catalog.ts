import { readFileSync } from "node:fs";
import path from "node:path";
import type { z } from "zod";
import { packageRoot } from "@/lib/kernel/base/paths";
import type { bindingFields } from "@/lib/triggers/endpoints/binding";
import type { SampleRequest, TemplateKind } from "./schemas";

/** A table in the `local` connection. */
interface Table {
  name: string;
  /** One statement that makes it, which is safe to run twice. */
  file: string;
  /** A query that fails if a table of this name was already there, and the scripts cannot use it. */
  check: string;
}

/** A script under `examples/`, and what must be set up for it to work. */
export interface Template {
  kind: TemplateKind;
  title: string;
  description: string;
  scriptName: string;
  sourceFile: string;
  table: Table;
  /** A `signature` names a secret, which is made with a random value if there is none. */
  binding?: z.input<typeof bindingFields>;
  sampleRequest?: SampleRequest;
  /** The body of `POST /portal/scripts/{id}/tools`. */
  tool?: { name: string; function: string; description: string; [field: string]: unknown };
  schedule?: { cron: string; timezone: string };
  /** Whether the source's `MAIL_CONNECTION` and `MAIL_TO` are filled in. */
  mails?: boolean;
}

const ORDERS: Table = {
  name: "orders",
  file: "orders/table.sql",
  check:
    "EXPLAIN SELECT customer, status, total + 0 FROM orders WHERE id > 0 AND placed_at > now()",
};

function posting(json: object): SampleRequest {
  const headers = { "content-type": "application/json" };
  return { method: "POST", path: "", query: "", headers, body: JSON.stringify(json, null, 2) };
}

export const TEMPLATES = {
  orders: {
    kind: "lookup",
    title: "Order lookup",
    description: "Answers a partner's request for one order, from a table of sample orders.",
    scriptName: "order-lookup",
    sourceFile: "orders/script.star",
    table: ORDERS,
    binding: { endpoint: "orders", path: "/{id}", auth_mode: "signed_in" },
    sampleRequest: { method: "GET", path: "/42", query: "", headers: {}, body: "" },
  },
  contact: {
    kind: "form",
    title: "Contact form",
    description: "Stores a web page's form behind the bot check, and can mail it to you.",
    scriptName: "contact-form",
    sourceFile: "contact/script.star",
    table: {
      name: "contact_messages",
      file: "contact/table.sql",
      check: "EXPLAIN INSERT INTO contact_messages (name, email, message) VALUES ('a', 'b', 'c')",
    },
    binding: { endpoint: "contact", methods: ["POST"], auth_mode: "public" },
    sampleRequest: posting({ name: "A visitor", email: "visitor@example.com", message: "Hello" }),
    mails: true,
  },
  stripe: {
    kind: "webhook",
    title: "Stripe webhook",
    description: "Stores each signed Stripe event once, however often it is delivered.",
    scriptName: "stripe-events",
    sourceFile: "stripe/script.star",
    table: {
      name: "stripe_events",
      file: "stripe/table.sql",
      check: `EXPLAIN INSERT INTO stripe_events (id, type, payload) VALUES ('a', 'b', '{}')
        ON CONFLICT (id) DO NOTHING`,
    },
    binding: {
      endpoint: "stripe",
      methods: ["POST"],
      auth_mode: "signature",
      signature: { scheme: "stripe", secret_name: "stripe-webhook" },
    },
    sampleRequest: posting({ id: "evt_sample", type: "charge.succeeded" }),
  },
  feed: {
    kind: "feed",
    title: "Order feed",
    description: "Lets another system pull new orders a page at a time, with an API key.",
    scriptName: "order-feed",
    sourceFile: "feed/script.py",
    table: ORDERS,
    binding: { endpoint: "order-feed", auth_mode: "signed_in" },
    sampleRequest: { method: "GET", path: "", query: "after=0", headers: {}, body: "" },
  },
  "order-status": {
    kind: "tool",
    title: "MCP tool",
    description: "Lets an agent look an order up, with a tool that cannot write.",
    scriptName: "order-status",
    sourceFile: "order-status/script.py",
    table: ORDERS,
    tool: {
      name: "order_status",
      function: "order_status",
      description: "Returns one order's customer, status and total. Reads only.",
      read_only: true,
      input_schema: {
        type: "object",
        required: ["order_id"],
        properties: { order_id: { type: "integer", description: "The order's number" } },
      },
    },
  },
  "daily-report": {
    kind: "report",
    title: "Daily report",
    description: "Exports the last day's orders as CSV, at 07:00 UTC each day.",
    scriptName: "daily-report",
    sourceFile: "daily-report/script.star",
    table: ORDERS,
    schedule: { cron: "0 7 * * *", timezone: "UTC" },
  },
} satisfies Record<string, Template>;

export function readExample(file: string): string {
  return readFileSync(path.join(packageRoot, "examples", file), "utf8");
}

export function languageOf({ sourceFile }: Template): "python" | "starlark" {
  return sourceFile.endsWith(".py") ? "python" : "starlark";
}
