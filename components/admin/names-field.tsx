"use client";
import type { ComponentProps, ReactNode } from "react";
import { useWatch } from "react-hook-form";
import { useApiQuery } from "@/components/api/hooks";
import { TagsField } from "@/components/ui/form-fields";
import { type ListKind, whyUnmatched } from "@/lib/platform/unmatched";

/** A list of names or patterns, which warns of each entry that matches nothing. */
export function NamesField({
  kind,
  ...field
}: ComponentProps<typeof TagsField> & { kind: ListKind }): ReactNode {
  const entries = useWatch<Record<string, string[] | null>>({ name: field.name });
  const known = useApiQuery("GET /admin/known-names", {}).data;
  const warning = known && whyUnmatched(kind, entries as string[] | null, known);
  return <TagsField {...field} warning={warning} />;
}
