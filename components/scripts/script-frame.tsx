"use client";
import { FileQuestion, Pencil, Settings2 } from "lucide-react";
import Link from "next/link";
import { type ReactNode, useState } from "react";
import { hasStatus } from "@/components/api/client";
import { useApiQuery } from "@/components/api/hooks";
import { Button } from "@/components/ui/button";
import { Notice } from "@/components/ui/notice";
import { EmptyState, QueryView } from "@/components/ui/states";
import { LinkTabs } from "@/components/ui/tabs";
import { DraftProvider, useDraft } from "@/components/workbench/draft";
import { qualifiedName, ScriptBadges, UseBadges } from "./labels";
import { LoadedBy } from "./loaders";
import { RenameDialog } from "./rename-dialog";
import { ScriptContext, useScript } from "./script-context";
import { SettingsDialog } from "./settings-dialog";

/** Loads a script for the pages under it, and gives them their heading and tabs. */
export function ScriptFrame({ id, children }: { id: string; children: ReactNode }): ReactNode {
  const query = useApiQuery("GET /portal/scripts/{id}", { id });
  if (!query.data && hasStatus(query.error, 404)) return <NoSuchScript />;
  return (
    <QueryView query={query}>
      {(script) => (
        <ScriptContext value={script}>
          <DraftProvider key={script.id}>
            <ScriptHeader />
            {children}
          </DraftProvider>
        </ScriptContext>
      )}
    </QueryView>
  );
}

function NoSuchScript(): ReactNode {
  const back = (
    <Button asChild>
      <Link href="/automations">All automations</Link>
    </Button>
  );
  return (
    <EmptyState icon={FileQuestion} title="There is no such script" className="mt-16" action={back}>
      <title>No such script · Portico</title>
      It may have been deleted, or belong to someone else.
    </EmptyState>
  );
}

function ScriptHeader(): ReactNode {
  const script = useScript();
  const { isDirty } = useDraft();
  const [editingSettings, setEditingSettings] = useState(false);
  const [renaming, setRenaming] = useState(false);
  const base = `/automations/${script.id}`;
  const editor = (
    <>
      Editor
      {isDirty && <span aria-hidden className="size-1.5 rounded-full bg-warning" />}
    </>
  );
  const published = [
    { href: `${base}/endpoint`, label: "Endpoint" },
    { href: `${base}/requests`, label: "Requests" },
    { href: `${base}/tools`, label: "Tools" },
    { href: `${base}/failures`, label: "Failures" },
    {
      href: `${base}/runs`,
      label: (
        <span>
          Runs<span className="max-sm:sr-only"> and schedule</span>
        </span>
      ),
    },
  ];
  const tabs = [
    { href: base, label: editor },
    ...published,
    { href: `${base}/versions`, label: "Versions" },
  ];
  return (
    <div className="bg-surface">
      <title>{`${qualifiedName(script)} · Portico`}</title>
      <div className="flex items-start gap-4 px-4 pt-4 pb-1 md:px-8">
        <div className="min-w-0 flex-1">
          <div className="flex flex-wrap items-center gap-x-2 gap-y-1">
            <Link href="/automations" className="text-base text-muted hover:text-ink max-sm:hidden">
              Automations
            </Link>
            <span aria-hidden className="text-muted max-sm:hidden">
              /
            </span>
            <h1 className="mr-1 text-lg/8 font-semibold tracking-tight wrap-anywhere">
              {qualifiedName(script)}
            </h1>
            <Button
              variant="ghost"
              size="sm"
              icon={Pencil}
              title="Rename"
              onClick={() => setRenaming(true)}
            >
              <span className="sr-only">Rename</span>
            </Button>
            <ScriptBadges script={script} />
            <UseBadges script={script} />
          </div>
          {script.description && <p className="truncate text-muted">{script.description}</p>}
          <LoadedBy />
        </div>
        <Button icon={Settings2} onClick={() => setEditingSettings(true)}>
          <span className="max-sm:sr-only">Settings</span>
        </Button>
      </div>
      <LinkTabs label="Script" tabs={tabs} className="px-4 md:px-8" />
      {renaming && <RenameDialog onClose={() => setRenaming(false)} />}
      {!script.within_reach && (
        <Notice className="rounded-none border-b md:px-8">
          Version {script.version} can use more than your personas allow. You can read and draft it,
          but you cannot run it or see its errors, logs and outputs.
        </Notice>
      )}
      {editingSettings && <SettingsDialog onClose={() => setEditingSettings(false)} />}
    </div>
  );
}
