import { Counter, Registry } from "prom-client";
import { DurationHistogram } from "./durations";

/** The metrics that several features share. A feature adds its own to `registry`. */
export class Metrics {
  readonly registry = new Registry();

  readonly httpDuration = new DurationHistogram(
    this.registry,
    "http_server_request_duration_seconds",
    "Time to answer an HTTP request, by route template.",
    ["method", "route", "status"],
  );

  readonly rateLimited: Counter<"limiter"> = new Counter({
    name: "http_rate_limited_total",
    help: "Requests refused by a rate limit.",
    labelNames: ["limiter"],
    registers: [this.registry],
  });
}
