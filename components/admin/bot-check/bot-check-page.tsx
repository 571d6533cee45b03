"use client";
import type { ReactNode } from "react";
import { useWatch } from "react-hook-form";
import { SecretField } from "@/components/admin/secrets/secret-field";
import type { Output } from "@/components/api/client";
import { useEditForm } from "@/components/api/edits";
import { useApiQuery } from "@/components/api/hooks";
import { Card } from "@/components/ui/card";
import { Form, SubmitButton } from "@/components/ui/form";
import { NumberField, RadioField, SwitchField, TextField } from "@/components/ui/form-fields";
import { LabelledText } from "@/components/ui/labelled-text";
import { Notice } from "@/components/ui/notice";
import { Page } from "@/components/ui/page";
import { QueryView } from "@/components/ui/states";
import { Trial } from "./trial";

type Read = Output<"GET /admin/settings/bot-check">;
type Settings = Omit<Read, "problems">;

const PROVIDERS = [
  { value: "pow", label: "Proof of work", description: "Built in. Calls no third party" },
  { value: "turnstile", label: "Turnstile", description: "Cloudflare's widget" },
  { value: "hcaptcha", label: "hCaptcha", description: "hCaptcha's widget" },
  { value: "none", label: "None", description: "No check at all" },
];

function ProofOfWorkFields(): ReactNode {
  return (
    <div className="grid gap-4 sm:grid-cols-2">
      <NumberField
        required
        name="difficulty"
        label="Difficulty"
        hint="In bits: each one doubles the work. 16 takes a fraction of a second."
      />
      <NumberField
        required
        name="max_difficulty"
        label="Highest difficulty"
        hint="Where it stops rising under a flood."
      />
      <NumberField
        required
        name="rate_threshold"
        label="Answers a minute before it rises"
        hint="Past this, each doubling of an endpoint's rate adds a bit."
      />
      <NumberField
        required
        name="challenge_ttl_seconds"
        label="Seconds to answer"
        hint="How long a challenge stays valid."
      />
    </div>
  );
}

function ProviderFields({ provider }: Pick<Settings, "provider">): ReactNode {
  if (provider === "pow") return <ProofOfWorkFields />;
  if (provider === "none") {
    return (
      <SwitchField
        name="allow_public_without_check"
        label="Let public endpoints answer with no check"
        hint="Only their rate limits then hold bots back. While this is off, they refuse every request."
      />
    );
  }
  return (
    <>
      <TextField
        mono
        name="site_key"
        label="Site key"
        hint="The public key that shows the widget."
      />
      <SecretField
        label="Secret key"
        usedFor="bot_check"
        hint="A stored secret that is allowed for bot_check and lists no personas."
      />
    </>
  );
}

function toValues({ problems, ...settings }: Read): Settings {
  return settings;
}

function SettingsForm({ shown }: { shown: Read }): ReactNode {
  const settings = toValues(shown);
  const { form, save } = useEditForm("PUT /admin/settings/bot-check", {
    read: "GET /admin/settings/bot-check",
    shown,
    toValues,
    success: "The bot check is saved",
  });
  const provider = useWatch({ control: form.control, name: "provider" });
  return (
    <>
      <Card title="Settings">
        <Form form={form} onSubmit={save} actions={<SubmitButton>Save</SubmitButton>}>
          <RadioField name="provider" label="Provider" options={PROVIDERS} />
          <ProviderFields provider={provider} />
        </Form>
      </Card>
      {settings.provider !== "none" && (
        // A result, or a widget, speaks of the settings that it began with.
        <Trial key={JSON.stringify(settings)} unsaved={form.formState.isDirty} />
      )}
    </>
  );
}

export function BotCheckPage(): ReactNode {
  const query = useApiQuery("GET /admin/settings/bot-check", {});
  return (
    <Page
      narrow
      title="Bot check"
      description="What a visitor's browser must pass before a public endpoint answers it."
    >
      <QueryView query={query}>
        {(shown) => (
          <>
            {shown.problems.length > 0 && (
              <Notice tone="danger" title="Public endpoints are refusing requests">
                <ul>
                  {shown.problems.map((problem) => (
                    <li key={problem}>
                      <LabelledText>{problem}</LabelledText>
                    </li>
                  ))}
                </ul>
              </Notice>
            )}
            <SettingsForm shown={shown} />
          </>
        )}
      </QueryView>
    </Page>
  );
}
