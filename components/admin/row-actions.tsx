"use client";
import { Pencil, Trash2 } from "lucide-react";
import type { ReactNode } from "react";
import { IconButton } from "@/components/ui/button";
import { Confirm } from "@/components/ui/confirm";

interface RowActionsProps {
  name: string;
  onEdit(): void;
  /** Left out for what cannot be deleted. */
  deletion?: { consequence: string; details?: ReactNode; run(): Promise<unknown> };
  children?: ReactNode;
}

export function RowActions({ name, onEdit, deletion, children }: RowActionsProps): ReactNode {
  return (
    <div className="flex items-center justify-end gap-1">
      {children}
      <IconButton label={`Edit ${name}`} icon={Pencil} onClick={onEdit} />
      {deletion && (
        <Confirm
          title={`Delete ${name}?`}
          description={deletion.consequence}
          choices={deletion.details}
          confirmLabel="Delete"
          onConfirm={deletion.run}
        >
          <IconButton label={`Delete ${name}`} icon={Trash2} />
        </Confirm>
      )}
    </div>
  );
}
