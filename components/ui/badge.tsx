import type { ComponentProps, ReactNode } from "react";
import { cn } from "./cn";

export const TONES = {
  neutral: "bg-subtle text-muted",
  accent: "bg-accent-soft text-accent",
  success: "bg-success-soft text-success",
  warning: "bg-warning-soft text-warning",
  danger: "bg-danger-soft text-danger",
  info: "bg-info-soft text-info",
};

export type Tone = keyof typeof TONES;

interface BadgeProps extends ComponentProps<"span"> {
  tone?: Tone;
  mono?: boolean;
}

export function Badge({ tone = "neutral", mono, className, ...props }: BadgeProps): ReactNode {
  return (
    <span
      className={cn(
        "inline-flex h-5 shrink-0 items-center gap-1 rounded-sm px-1.5 text-xs font-medium",
        "whitespace-nowrap [&_svg]:size-3",
        TONES[tone],
        mono && "font-mono",
        className,
      )}
      {...props}
    />
  );
}

export function HttpStatus({ status }: { status: number }): ReactNode {
  const tone = status >= 500 ? "danger" : status >= 400 ? "warning" : "success";
  return (
    <Badge mono tone={tone}>
      {status}
    </Badge>
  );
}
