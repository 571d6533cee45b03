"use client";
import { Command } from "cmdk";
import { FileCode, type LucideIcon, Plus, Search } from "lucide-react";
import { useRouter } from "next/navigation";
import { Dialog } from "radix-ui";
import { type ReactNode, useState } from "react";
import { useApiQuery } from "@/components/api/hooks";
import { cn } from "@/components/ui/cn";
import { CENTERED, SCRIM } from "@/components/ui/dialog";
import { destinationsFor } from "./destinations";
import { useMe } from "./session";
import { useTheme } from "./theme";
import { THEMES } from "./user-menu";

interface Entry {
  key: string;
  label: string;
  detail?: string;
  icon: LucideIcon;
  run(): void;
}

function useEntries(search: string): Record<string, Entry[]> {
  const me = useMe();
  const router = useRouter();
  const { setTheme } = useTheme();
  const scripts = useApiQuery(
    "GET /portal/scripts",
    { q: search, limit: 6 },
    { keepPrevious: true, enabled: me.can_manage_scripts },
  );
  const link = (href: string): Pick<Entry, "key" | "run"> => ({
    key: href,
    run: () => router.push(href),
  });
  const matching = (entries: Entry[]): Entry[] =>
    entries.filter(({ label }) => label.toLowerCase().includes(search.toLowerCase()));
  // The last answer stays up while the next loads, less what Enter must not open.
  const found = (scripts.data?.items ?? []).filter(
    ({ name }) => !scripts.isPlaceholderData || name.toLowerCase().includes(search.toLowerCase()),
  );
  return {
    Pages: matching(
      destinationsFor(me)
        .flatMap((group) => group.destinations)
        .map(({ href, label, icon }) => ({ label, icon, ...link(href) })),
    ),
    Scripts: found.map(({ id, name, description }) => ({
      label: name,
      detail: description,
      icon: FileCode,
      ...link(`/automations/${id}`),
    })),
    Actions: matching([
      ...(me.can_manage_scripts
        ? [{ label: "New script", icon: Plus, ...link("/automations/new") }]
        : []),
      ...THEMES.map(({ theme, label, icon }) => ({
        key: theme,
        label,
        icon,
        run: () => setTheme(theme),
      })),
    ]),
  };
}

export function CommandPalette({ onClose }: { onClose(): void }): ReactNode {
  const [search, setSearch] = useState("");
  const [chosen, setChosen] = useState("");
  const [opener] = useState(() => document.activeElement);
  const groups = Object.entries(useEntries(search.trim())).filter(
    ([, entries]) => entries.length > 0,
  );
  const keys = groups.flatMap(([, entries]) => entries.map((entry) => entry.key));
  return (
    <Dialog.Root open onOpenChange={onClose}>
      <Dialog.Portal>
        <Dialog.Overlay className={SCRIM} />
        <Dialog.Content
          aria-describedby={undefined}
          className={cn(CENTERED, "top-[12dvh] max-w-xl")}
          onCloseAutoFocus={() => opener instanceof HTMLElement && opener.focus()}
        >
          <Dialog.Title className="sr-only">Search</Dialog.Title>
          <Command
            loop
            label="Search"
            shouldFilter={false}
            vimBindings={false}
            value={keys.includes(chosen) ? chosen : (keys[0] ?? "")}
            onValueChange={setChosen}
          >
            <div className="flex items-center gap-2.5 border-b px-4">
              <Search className="size-4 text-muted" />
              <Command.Input
                value={search}
                onValueChange={setSearch}
                maxLength={200}
                placeholder="Search scripts, pages and actions"
                className="h-12 flex-1 text-base outline-none placeholder:text-muted"
              />
            </div>
            <Command.List className="max-h-[60dvh] scroll-py-2 overflow-y-auto p-1.5">
              <Command.Empty className="p-8 text-center text-muted">Nothing matches.</Command.Empty>
              {groups.map(([heading, entries]) => (
                <Command.Group
                  key={heading}
                  heading={
                    <span className="block px-2.5 py-1.5 text-xs text-muted">{heading}</span>
                  }
                >
                  {entries.map((entry) => (
                    <PaletteItem key={entry.key} entry={entry} onDone={onClose} />
                  ))}
                </Command.Group>
              ))}
            </Command.List>
          </Command>
        </Dialog.Content>
      </Dialog.Portal>
    </Dialog.Root>
  );
}

function PaletteItem({ entry, onDone }: { entry: Entry; onDone(): void }): ReactNode {
  return (
    <Command.Item
      value={entry.key}
      onSelect={() => {
        entry.run();
        onDone();
      }}
      className="flex h-9 cursor-pointer items-center gap-2.5 rounded-md px-2.5 aria-selected:bg-subtle"
    >
      <entry.icon className="size-4 shrink-0 text-muted" />
      <span className="truncate font-medium">{entry.label}</span>
      <span className="flex-1 truncate text-muted">{entry.detail}</span>
    </Command.Item>
  );
}
