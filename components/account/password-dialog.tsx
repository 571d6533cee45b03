"use client";
import { useQueryClient } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { useForm } from "react-hook-form";
import { toast } from "sonner";
import { api, type Input } from "@/components/api/client";
import { useMe } from "@/components/shell/session";
import { CancelButton, Dialog } from "@/components/ui/dialog";
import { Form, SubmitButton } from "@/components/ui/form";
import { TextField } from "@/components/ui/form-fields";
import { signInWithPassword } from "./sign-in-form";

export function PasswordDialog({ onClose }: { onClose(): void }): ReactNode {
  const { email } = useMe();
  const queries = useQueryClient();
  const form = useForm({ defaultValues: { current_password: "", new_password: "" } });

  async function submit(values: Input<"PUT /portal/me/password">): Promise<void> {
    await api("PUT /portal/me/password", values);
    // That ended every session, this one too.
    await signInWithPassword({ email, password: values.new_password });
    await queries.invalidateQueries();
    toast.success("Your password is changed");
    onClose();
  }

  const actions = (
    <>
      <CancelButton />
      <SubmitButton>Change password</SubmitButton>
    </>
  );
  return (
    <Dialog
      size="sm"
      title="Change password"
      description="Your other browsers are signed out."
      onClose={onClose}
    >
      <Form form={form} onSubmit={submit} actions={actions}>
        <TextField
          required
          name="current_password"
          label="Current password"
          type="password"
          autoComplete="current-password"
        />
        <TextField
          required
          name="new_password"
          label="New password"
          type="password"
          autoComplete="new-password"
          hint="At least 8 characters."
        />
      </Form>
    </Dialog>
  );
}
