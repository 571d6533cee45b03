"use client";
import type { ReactNode } from "react";
import { useForm } from "react-hook-form";
import { useApiMutation } from "@/components/api/hooks";
import { CancelButton, Dialog } from "@/components/ui/dialog";
import { Form, SubmitButton } from "@/components/ui/form";
import { TextField } from "@/components/ui/form-fields";

export function PasswordDialog({ onClose }: { onClose(): void }): ReactNode {
  const form = useForm({ defaultValues: { current_password: "", new_password: "" } });
  const change = useApiMutation("PUT /portal/me/password", {
    success: "Your password is changed",
    onSuccess: onClose,
  });
  const actions = (
    <>
      <CancelButton />
      <SubmitButton>Change password</SubmitButton>
    </>
  );
  return (
    <Dialog size="sm" title="Change password" onClose={onClose}>
      <Form form={form} onSubmit={change.mutateAsync} actions={actions}>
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
        />
      </Form>
    </Dialog>
  );
}
