"use client";
import { Undo2 } from "lucide-react";
import type { ReactNode } from "react";
import { toast } from "sonner";
import { useApiMutation } from "@/components/api/hooks";
import type { TrafficCheck } from "@/components/history/use-traffic-check";
import { describeAuthority } from "@/components/scripts/authority";
import { LANGUAGES } from "@/components/scripts/labels";
import { useScript } from "@/components/scripts/script-context";
import { Button, IconButton } from "@/components/ui/button";
import { Confirm } from "@/components/ui/confirm";
import { plural } from "@/components/ui/format";
import { Input, Select } from "@/components/ui/input";
import { ShortcutHint, useShortcut } from "@/components/ui/shortcut";
import type { ScriptLanguage } from "@/lib/scripts/schemas";
import { useDraft } from "./draft";
import { useJump } from "./jump";
import type { Saving } from "./use-save";

export function Toolbar({
  save,
  isSaving,
  message,
  setMessage,
  traffic,
}: Saving & { traffic: TrafficCheck }): ReactNode {
  const script = useScript();
  const { source, language, isDirty, edit, discard } = useDraft();
  const jump = useJump();
  // Saving the same source again is how a script takes on the saver's roles.
  const canSave =
    isDirty || describeAuthority(script.runs_as) !== describeAuthority(script.saves_as);
  useShortcut("s", () => canSave && !traffic.isChecking && !traffic.dialog && void save());
  const validate = useApiMutation("POST /portal/scripts/{id}/validate", {
    toastErrors: true,
    onSuccess({ findings }) {
      if (!findings[0]) return void toast.success("The source is valid");
      toast.warning(`Found ${plural(findings.length, "problem")}`);
      jump(findings[0]);
    },
  });
  return (
    <div className="flex min-h-12 flex-wrap items-center gap-2 border-b px-4 py-2 md:pl-8">
      <Select
        aria-label="Language"
        options={LANGUAGES}
        value={language}
        onChange={(event) => edit({ language: event.target.value as ScriptLanguage })}
      />
      <p role="status" className="ml-1 text-xs text-muted max-sm:sr-only">
        {isDirty ? "Unsaved changes" : `Version ${script.version}`}
      </p>
      {isDirty && (
        <Confirm
          title="Discard your edits?"
          description={`The editor goes back to version ${script.version}.`}
          confirmLabel="Discard"
          onConfirm={discard}
        >
          <IconButton label="Discard edits" icon={Undo2} />
        </Confirm>
      )}
      {isDirty && (
        <Input
          aria-label="Version message"
          placeholder="What changed? (optional)"
          className="min-w-0 flex-1 basis-24"
          maxLength={500}
          value={message}
          onChange={(event) => setMessage(event.target.value)}
        />
      )}
      <Button
        className="ml-auto"
        loading={validate.isPending}
        onClick={() => validate.mutate({ id: script.id, source, language })}
      >
        Validate
      </Button>
      {traffic.hasHistory && (
        <Button loading={traffic.isChecking} onClick={() => traffic.show({ source, language })}>
          Check against traffic
        </Button>
      )}
      <Button
        variant="primary"
        disabled={!canSave}
        loading={isSaving || traffic.isChecking}
        onClick={() => save()}
      >
        Save <ShortcutHint keyName="S" />
      </Button>
    </div>
  );
}
