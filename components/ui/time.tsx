"use client";
import { type ReactNode, useEffect, useState } from "react";

const MINUTE = 60_000;
const UNITS = [
  ["day", 24 * 60 * MINUTE],
  ["hour", 60 * MINUTE],
  ["minute", MINUTE],
] as const;
const RELATIVE_UP_TO = 30 * 24 * 60 * MINUTE;

function relative(date: Date, now: number): string {
  const distance = date.getTime() - now;
  if (Math.abs(distance) > RELATIVE_UP_TO) {
    return date.toLocaleDateString(undefined, { dateStyle: "medium" });
  }
  const found = UNITS.find(([, length]) => Math.abs(distance) >= length);
  if (!found) return distance > 5000 ? "in under a minute" : "just now";
  const [unit, length] = found;
  return new Intl.RelativeTimeFormat("en").format(Math.round(distance / length), unit);
}

/** An instant in the reader's zone: "5 minutes ago", or with `exact` the date and time. */
export function Time({ value, exact }: { value: string; exact?: boolean }): ReactNode {
  const [, setTicks] = useState(0);
  useEffect(() => {
    if (exact) return;
    const timer = setInterval(() => setTicks((ticks) => ticks + 1), MINUTE / 2);
    return () => clearInterval(timer);
  }, [exact]);
  const date = new Date(value);
  return (
    <time
      dateTime={value}
      title={date.toLocaleString(undefined, { dateStyle: "full", timeStyle: "long" })}
      className="whitespace-nowrap tabular-nums"
    >
      {exact
        ? date.toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" })
        : relative(date, Date.now())}
    </time>
  );
}
