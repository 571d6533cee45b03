"use client";
import { Play } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { useForm } from "react-hook-form";
import { formatJson, parseExact } from "@/components/api/exact-json";
import { useApiMutation } from "@/components/api/hooks";
import { Section } from "@/components/ui/card";
import { JsonBlock } from "@/components/ui/code";
import { Dialog } from "@/components/ui/dialog";
import { Form, SubmitButton } from "@/components/ui/form";
import { SwitchField } from "@/components/ui/form-fields";
import { Notice } from "@/components/ui/notice";
import { isObject } from "@/lib/kernel/data/objects";
import type { DeclarationStatus } from "@/lib/triggers/mcp/declared/status";
import { JsonField, parseObject } from "./json-field";

interface Property {
  type?: string;
  default?: unknown;
  enum?: unknown[];
}

const BLANKS: Record<string, unknown> = {
  integer: 0,
  number: 0,
  boolean: false,
  array: [],
  object: {},
};

/** Something to type over: each required argument, and each that has a default. */
function sampleArguments({ inputSchema, uri }: DeclarationStatus): string {
  if (uri)
    return formatJson(
      Object.fromEntries(Array.from(uri.matchAll(/\{(\w+)\}/g), ([, name]) => [name, ""])),
    );
  const { properties = {}, required = [] } = (inputSchema ?? {}) as {
    properties?: Record<string, Property>;
    required?: string[];
  };
  const sample = Object.entries(properties)
    .filter(([name, property]) => required.includes(name) || property.default !== undefined)
    .map(([name, property]) => [
      name,
      property.default ?? property.enum?.[0] ?? BLANKS[property.type ?? ""] ?? "",
    ]);
  return formatJson(Object.fromEntries(sample));
}

export function TryDialog(props: {
  scriptId: string;
  tool: DeclarationStatus;
  onClose(): void;
}): ReactNode {
  const { scriptId, tool, onClose } = props;
  const isTool = tool.kind === "tool";
  const form = useForm({
    defaultValues: { arguments: sampleArguments(tool), dryRun: !tool.readOnly },
  });
  const call = useApiMutation("POST /portal/scripts/{id}/tools/{name}/call");
  const answer = call.data;
  const result = answer?.is_error === false ? parseExact(answer.text) : undefined;
  const failures = (
    <Link href={`/automations/${scriptId}/failures`} className="link">
      Failures
    </Link>
  );
  const approvals = (
    <Link href="/approvals" className="link">
      Approvals
    </Link>
  );
  return (
    <Dialog
      title={`Try ${tool.name}`}
      description={`Made as you, and checked as an agent's call is.${isTool ? " Unless it is a dry run, its writes are real." : ""}`}
      onClose={onClose}
    >
      <Form
        form={form}
        actions={<SubmitButton icon={Play}>Call</SubmitButton>}
        onSubmit={({ arguments: text, dryRun }) =>
          call.mutateAsync({
            id: scriptId,
            name: tool.name,
            arguments: { ...parseObject(text), ...(dryRun && { dryRun }) },
          })
        }
      >
        <JsonField name="arguments" label="Arguments" rows={6} />
        {isTool && (
          <SwitchField name="dryRun" label="Dry run" hint="Pass every check, and run nothing." />
        )}
      </Form>
      <div aria-live="polite" className="empty:hidden">
        {answer?.is_error && (
          <Notice
            tone="danger"
            title="The agent would read"
            action={answer.text.includes(answer.request_id) && failures}
          >
            {answer.text}
          </Notice>
        )}
        {tool.approval && isObject(result) && "approval_id" in result && (
          <Notice tone="warning" title="Nothing has run yet" action={approvals}>
            Someone else with the role {tool.approval.roles.join(" or ")} must approve this call.
          </Notice>
        )}
        {answer?.is_error === false && (
          <Section title="Result">
            <JsonBlock label="result" value={result} />
          </Section>
        )}
      </div>
    </Dialog>
  );
}
