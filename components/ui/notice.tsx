import { CircleAlert, CircleCheck, Info, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { TONES } from "./badge";
import { cn } from "./cn";
import { LabelledText } from "./labelled-text";

const ICONS = { info: Info, success: CircleCheck, warning: TriangleAlert, danger: CircleAlert };

interface NoticeProps {
  tone?: keyof typeof ICONS;
  title?: string;
  action?: ReactNode;
  className?: string;
  children?: ReactNode;
}

export function Notice({
  tone = "info",
  title,
  action,
  className,
  children,
}: NoticeProps): ReactNode {
  const Icon = ICONS[tone];
  return (
    <div
      role={tone === "danger" ? "alert" : "status"}
      className={cn(
        "flex flex-wrap items-center gap-2 rounded-md px-3 py-2",
        TONES[tone],
        className,
      )}
    >
      <div className="flex min-w-0 flex-1 basis-56 gap-2">
        <Icon className="mt-0.5 size-4 shrink-0" />
        <div className="min-w-0 wrap-anywhere text-ink">
          {title && <p className="font-medium">{title}</p>}
          <LabelledText>{children}</LabelledText>
        </div>
      </div>
      {action}
    </div>
  );
}
