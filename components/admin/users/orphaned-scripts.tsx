"use client";
import Link from "next/link";
import type { ReactNode } from "react";
import { api, type Item } from "@/components/api/client";
import { useEdit } from "@/components/api/edits";
import { useApiMutation, useApiQuery } from "@/components/api/hooks";
import { qualifiedName } from "@/components/scripts/labels";
import { Button } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { Confirm } from "@/components/ui/confirm";
import { CancelButton, Dialog } from "@/components/ui/dialog";
import { QueryView } from "@/components/ui/states";

type Orphan = Item<"GET /admin/orphaned-scripts">;

const TITLE = "Scripts that need a new author";
const EXPLANATION =
  "They go on serving other people with their author's former roles. Adopt each one, or disable it.";

function OrphanRow({ script }: { script: Orphan }): ReactNode {
  const { id } = script;
  const name = qualifiedName(script);
  const roles = script.roles.join(", ") || "no roles";
  const adopt = useApiMutation("POST /admin/orphaned-scripts/{id}/adopt", {
    success: `You are the author of ${name}`,
  });
  const update = useEdit("PATCH /portal/scripts/{id}", {
    read: "GET /portal/scripts/{id}",
    toValues: ({ runs_as }) => ({ author: runs_as.email, roles: runs_as.roles }),
    success: `${name} is disabled`,
  });

  /** It is refused if someone has adopted the script, or saved it, since this row was read. */
  async function disable(): Promise<unknown> {
    const runs_as = { email: script.author_email, roles: script.roles };
    const shown = { ...(await api("GET /portal/scripts/{id}", { id })), runs_as };
    return update.mutateAsync({ shown, input: { id, status: "disabled" } });
  }

  return (
    <li className="flex flex-wrap items-center gap-2 py-2.5 first:pt-0 last:pb-0">
      <div className="min-w-48 flex-1 wrap-anywhere">
        <Link href={`/automations/${id}`} prefetch={false} className="font-medium hover:underline">
          {name}
        </Link>
        <p className="text-xs text-muted">
          Runs with {roles}. {script.reason}
        </p>
      </div>
      <Confirm
        title={`Adopt ${name}?`}
        description={`Its source is saved again under your name, and goes on running with ${roles}. If ${script.author_email} owns it, it becomes yours. Read it first.`}
        confirmLabel="Adopt script"
        variant="primary"
        onConfirm={() => adopt.mutateAsync({ id })}
      >
        <Button size="sm" aria-label={`Adopt ${name}`}>
          Adopt
        </Button>
      </Confirm>
      <Confirm
        title={`Disable ${name}?`}
        description="Its endpoint, tools and schedule stop working at once. You can make it active again in its settings."
        confirmLabel="Disable script"
        onConfirm={disable}
      >
        <Button size="sm" aria-label={`Disable ${name}`}>
          Disable
        </Button>
      </Confirm>
    </li>
  );
}

function OrphanList({ scripts }: { scripts: Orphan[] }): ReactNode {
  if (scripts.length === 0) return <p className="text-muted">None is left.</p>;
  return (
    <ul className="divide-y" aria-label={TITLE}>
      {scripts.map((script) => (
        <OrphanRow key={script.id} script={script} />
      ))}
    </ul>
  );
}

/** Takes no room while there are none. */
export function OrphanedScriptsCard(): ReactNode {
  const orphans = useApiQuery("GET /admin/orphaned-scripts", {});
  if (orphans.isPending || orphans.data?.items.length === 0) return null;
  return (
    <Card title={TITLE} description={EXPLANATION}>
      <QueryView query={orphans}>{({ items }) => <OrphanList scripts={items} />}</QueryView>
    </Card>
  );
}

/** Follows a change that demoted or disabled someone. */
export function OrphanedScriptsDialog(props: { authorId: string; onClose(): void }): ReactNode {
  const orphans = useApiQuery("GET /admin/orphaned-scripts", { author_id: props.authorId });
  return (
    <Dialog title={TITLE} description={EXPLANATION} onClose={props.onClose}>
      <QueryView query={orphans}>{({ items }) => <OrphanList scripts={items} />}</QueryView>
      <div className="flex justify-end">
        <CancelButton>{orphans.data?.items.length === 0 ? "Done" : "Decide later"}</CancelButton>
      </div>
    </Dialog>
  );
}
