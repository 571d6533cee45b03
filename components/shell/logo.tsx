import type { ReactNode } from "react";

export function Logo(): ReactNode {
  return (
    <span className="flex items-center gap-2 text-[0.9375rem] font-semibold tracking-tight">
      <svg viewBox="0 0 24 24" aria-hidden className="size-6">
        <rect width="24" height="24" rx="6" className="fill-accent" />
        <path
          d="M5.5 9.5 12 5.5l6.5 4zM8 12.5V16m4-3.5V16m4-3.5V16M5.5 18.5h13"
          strokeWidth="1.6"
          strokeLinecap="round"
          strokeLinejoin="round"
          className="fill-none stroke-on-accent"
        />
      </svg>
      Portico
    </span>
  );
}
