"use client";
import type { ReactNode } from "react";
import { useWatch } from "react-hook-form";
import { TOOL_SUGGESTIONS, useEndpointNames } from "@/components/admin/known-names";
import { NamesField } from "@/components/admin/names-field";
import { RadioField, SwitchField } from "@/components/ui/form-fields";

export interface ReachValues {
  reach: "full" | "narrow";
  endpoints: string[];
  tools: string[];
  limit_mutations: boolean;
  mutation_allowlist: string[];
}

type Lists = Partial<Record<"endpoints" | "tools" | "mutation_allowlist", string[] | null>>;

const REACHES = [
  { value: "full", label: "Full", description: "All that its user can do, the REST API too" },
  { value: "narrow", label: "Narrow", description: "Only the endpoints and tools that you list" },
];

export function listsOf({
  reach,
  endpoints,
  tools,
  limit_mutations,
  mutation_allowlist,
}: ReachValues): Lists {
  if (reach === "full") return {};
  return { endpoints, tools, mutation_allowlist: limit_mutations ? mutation_allowlist : null };
}

export function ReachFields(): ReactNode {
  const reach = useWatch<ReachValues, "reach">({ name: "reach" });
  return (
    <>
      <RadioField name="reach" label="Reach" options={REACHES} />
      {reach === "narrow" && <NarrowFields />}
    </>
  );
}

export function NarrowFields(): ReactNode {
  const limitMutations = useWatch<ReachValues, "limit_mutations">({ name: "limit_mutations" });
  return (
    <>
      <NamesField
        kind="endpoints"
        name="endpoints"
        label="Endpoints"
        hint="Their names, as in /endpoints/orders. An empty list reaches none."
        suggestions={useEndpointNames()}
      />
      <NamesField
        kind="tools"
        name="tools"
        label="Tools"
        hint="Names or patterns, within what the user's personas allow. * is all of those."
        suggestions={["*", ...TOOL_SUGGESTIONS]}
      />
      <SwitchField name="limit_mutations" label="Limit which tools may change things" />
      {limitMutations && (
        <NamesField
          kind="keyMutations"
          name="mutation_allowlist"
          label="Mutation allowlist"
          placeholder="scripting/default/"
          hint="Targets, prefixes that end in /, or provider:tool. An empty list makes the key read-only."
        />
      )}
    </>
  );
}
