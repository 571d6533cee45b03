"use client";
import { Menu as MenuIcon, Search } from "lucide-react";
import Link from "next/link";
import { type ReactNode, useState } from "react";
import { Button, IconButton } from "@/components/ui/button";
import { Sheet } from "@/components/ui/dialog";
import { ShortcutHint, useShortcut } from "@/components/ui/shortcut";
import { CommandPalette } from "./command-palette";
import { Logo } from "./logo";
import { LostServer } from "./lost-server";
import { Navigation } from "./navigation";
import { UserMenu } from "./user-menu";

/** The frame around every signed-in page: a sidebar, or on a narrow screen a top bar. */
export function Shell({ children }: { children: ReactNode }): ReactNode {
  const [overlay, setOverlay] = useState<"palette" | "menu">();
  const close = (): void => setOverlay(undefined);
  const search = (): void => setOverlay("palette");
  useShortcut("k", search);
  return (
    <div className="flex min-h-dvh max-lg:flex-col">
      <a
        href="#main"
        className="fixed top-2 left-2 z-50 rounded-md bg-surface px-3 py-2 not-focus:sr-only"
      >
        Skip to content
      </a>
      <header className="sticky top-0 flex h-dvh w-54 shrink-0 flex-col gap-3 overflow-y-auto border-r p-3 max-lg:hidden">
        <Link href="/" className="rounded-md p-1.5">
          <Logo />
        </Link>
        <Button
          icon={Search}
          className="justify-start border-line px-2 font-normal text-muted"
          onClick={search}
        >
          <span className="flex-1 text-left">Search</span>
          <ShortcutHint keyName="K" />
        </Button>
        <Navigation />
        <div className="mt-auto">
          <UserMenu />
        </div>
      </header>
      <header className="flex h-12 shrink-0 items-center gap-1 border-b bg-surface pr-2 pl-4 lg:hidden">
        <Link href="/" className="mr-auto">
          <Logo />
        </Link>
        <IconButton label="Search" icon={Search} className="h-10" onClick={search} />
        <IconButton
          label="Menu"
          icon={MenuIcon}
          className="h-10"
          onClick={() => setOverlay("menu")}
        />
      </header>
      <main id="main" className="flex min-w-0 flex-1 flex-col">
        <LostServer />
        {children}
      </main>
      {overlay === "palette" && <CommandPalette onClose={close} />}
      {overlay === "menu" && (
        <Sheet size="sm" title="Menu" onClose={close}>
          <Navigation onNavigate={close} />
          <UserMenu onNavigate={close} />
        </Sheet>
      )}
    </div>
  );
}
