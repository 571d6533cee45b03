"use client";
import copy from "copy-to-clipboard";
import { Check, Copy } from "lucide-react";
import { type ReactNode, useState } from "react";
import { formatJson } from "@/components/api/exact-json";
import { IconButton } from "./button";
import { cn } from "./cn";

export function CopyButton(props: { text: string; label: string; className?: string }): ReactNode {
  const [copied, setCopied] = useState(false);
  async function onClick(): Promise<void> {
    // `navigator.clipboard` is missing on plain http, where many portals first run.
    setCopied(await copy(props.text));
    setTimeout(() => setCopied(false), 1500);
  }
  return (
    <IconButton
      label={copied ? "Copied" : props.label}
      icon={copied ? Check : Copy}
      className={cn("[&_svg]:size-3.5", props.className)}
      onClick={onClick}
    />
  );
}

export function Code({ children }: { children: ReactNode }): ReactNode {
  return (
    <code className="rounded-sm bg-ink/6 px-1 py-px text-[0.92em] wrap-anywhere">{children}</code>
  );
}

interface CodeBlockProps {
  /** Names the block for a screen reader, and its button: "Copy <label>". */
  label: string;
  text: string;
  /** Wraps long lines, in place of scrolling. */
  wrap?: boolean;
  className?: string;
  /** Shown in place of `text`, which is still what is copied. */
  children?: ReactNode;
}

export function CodeBlock({ label, text, wrap, className, children }: CodeBlockProps): ReactNode {
  return (
    <div className="flex min-w-0 items-start rounded-md border bg-canvas">
      <pre
        role="group"
        aria-label={label}
        tabIndex={0}
        className={cn(
          "max-h-96 min-w-0 flex-1 overflow-auto py-2 pl-3 text-xs/5 -outline-offset-2",
          wrap && "wrap-anywhere whitespace-pre-wrap",
          className,
        )}
      >
        {children ?? text}
      </pre>
      <CopyButton text={text} label={`Copy ${label}`} className="m-1" />
    </div>
  );
}

export function JsonBlock({ label, value }: { label: string; value: unknown }): ReactNode {
  return <CodeBlock wrap label={label} text={formatJson(value)} />;
}
