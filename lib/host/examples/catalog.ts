import { readFileSync } from "node:fs";
import path from "node:path";
import type { z } from "zod";
import { packageRoot } from "@/lib/kernel/base/paths";
import type { bindingFields } from "@/lib/triggers/endpoints/binding";
import type { SampleRequest, TemplateKind } from "./schemas";

/** A table in the `local` connection. */
export interface Table {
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
  /** A second table, which the script only reads. */
  sourceTable?: Table;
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

/** Stripe gives each endpoint a signing secret of its own. */
function signedByStripe(endpoint: string): Template["binding"] {
  const signature = { scheme: "stripe", secret_name: `${endpoint}-webhook` } as const;
  return { endpoint, methods: ["POST"], auth_mode: "signature", signature };
}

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
    binding: signedByStripe("stripe"),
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
  "queued-webhook": {
    kind: "webhook",
    title: "Webhook that answers at once",
    description: "Acknowledges a signed event, then handles it in a run, once and with retries.",
    scriptName: "queued-webhook",
    sourceFile: "queued-webhook/script.py",
    table: {
      name: "payments",
      file: "queued-webhook/table.sql",
      check: `EXPLAIN INSERT INTO payments (event_id, charge_id, amount) VALUES ('a', 'b', 1)
        ON CONFLICT (event_id) DO NOTHING`,
    },
    binding: signedByStripe("payments"),
    sampleRequest: posting({
      id: "evt_sample",
      type: "charge.succeeded",
      data: { object: { id: "ch_sample", amount: 1200 } },
    }),
  },
  "paged-sync": {
    kind: "report",
    title: "Paged sync",
    description: "Copies new orders a page at a time each night, and goes on after a restart.",
    scriptName: "paged-sync",
    sourceFile: "paged-sync/script.py",
    table: {
      name: "synced_orders",
      file: "paged-sync/table.sql",
      check: `EXPLAIN INSERT INTO synced_orders (id, status, total) VALUES (1, 'a', 1)
        ON CONFLICT (id) DO NOTHING`,
    },
    sourceTable: ORDERS,
    schedule: { cron: "0 2 * * *", timezone: "UTC" },
  },
  refund: {
    kind: "webhook",
    title: "Refund with approval",
    description: "Takes a request for a refund, and records it once an administrator approves.",
    scriptName: "refund",
    sourceFile: "refund/script.py",
    table: {
      name: "refunds",
      file: "refund/table.sql",
      check:
        "EXPLAIN INSERT INTO refunds (id, order_id, cents, approved_by) VALUES ('a', 1, 1, 'b')",
    },
    binding: { endpoint: "refunds", methods: ["POST"], auth_mode: "signed_in" },
    sampleRequest: posting({ id: "refund-1", order_id: 42, cents: 2500 }),
  },
} satisfies Record<string, Template>;

export function readExample(file: string): string {
  return readFileSync(path.join(packageRoot, "examples", file), "utf8");
}

export function languageOf({ sourceFile }: Template): "python" | "starlark" {
  return sourceFile.endsWith(".py") ? "python" : "starlark";
}
