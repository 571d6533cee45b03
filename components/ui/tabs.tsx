"use client";
import Link from "next/link";
import { usePathname } from "next/navigation";
import { Tabs as RadixTabs } from "radix-ui";
import type { ReactNode } from "react";
import { cn } from "./cn";

const BAR = "flex shrink-0 gap-4 sm:gap-5 overflow-x-auto shadow-[inset_0_-1px_var(--color-line)]";
const TAB = cn(
  "flex h-10 shrink-0 items-center gap-1.5 border-b-2 border-transparent pt-0.5 font-medium",
  "text-muted -outline-offset-2 hover:text-ink",
  "aria-selected:border-accent aria-selected:text-ink",
  "aria-[current=page]:border-accent aria-[current=page]:text-ink",
);

interface LinkTabsProps {
  label: string;
  tabs: { href: string; label: ReactNode }[];
  className?: string;
}

/** Tabs that are pages. The current one is the longest that the address starts with. */
export function LinkTabs({ label, tabs, className }: LinkTabsProps): ReactNode {
  const pathname = usePathname();
  const [current] = tabs
    .filter(({ href }) => `${pathname}/`.startsWith(`${href}/`))
    .sort((a, b) => b.href.length - a.href.length);
  return (
    <nav aria-label={label} className={cn(BAR, className)}>
      {tabs.map((tab) => (
        <Link
          key={tab.href}
          href={tab.href}
          prefetch={false}
          aria-current={tab === current && "page"}
          className={TAB}
        >
          {tab.label}
        </Link>
      ))}
    </nav>
  );
}

interface TabsProps<Value extends string> {
  label: string;
  tabs: { value: Value; label: ReactNode; content: ReactNode }[];
  /** Leave both out to start at the first tab and let it keep its own state. */
  value?: Value;
  onChange?(value: Value): void;
  /** Leaves the closed tabs rendered, but hidden. */
  keepMounted?: true;
  className?: string;
  barClassName?: string;
  panelClassName?: string;
}

export function Tabs<Value extends string>(props: TabsProps<Value>): ReactNode {
  const { label, tabs, value, onChange } = props;
  return (
    <RadixTabs.Root
      defaultValue={tabs[0]?.value}
      value={value}
      onValueChange={(next) => onChange?.(next as Value)}
      className={cn("flex min-w-0 flex-col", props.className)}
    >
      <RadixTabs.List aria-label={label} className={cn(BAR, props.barClassName)}>
        {tabs.map((tab) => (
          <RadixTabs.Trigger key={tab.value} value={tab.value} className={TAB}>
            {tab.label}
          </RadixTabs.Trigger>
        ))}
      </RadixTabs.List>
      {tabs.map((tab) => (
        <RadixTabs.Content
          key={tab.value}
          value={tab.value}
          forceMount={props.keepMounted}
          className={cn(
            "pt-4 -outline-offset-2 data-[state=inactive]:hidden",
            props.panelClassName,
          )}
        >
          {tab.content}
        </RadixTabs.Content>
      ))}
    </RadixTabs.Root>
  );
}
