"use client";
import type { ReactNode } from "react";
import type { FieldValues, UseFormReturn } from "react-hook-form";
import { CancelButton, Dialog } from "@/components/ui/dialog";
import { Form, SubmitButton } from "@/components/ui/form";

interface FormDialogProps<Values extends FieldValues> {
  title: string;
  description?: ReactNode;
  size?: "sm" | "md" | "lg";
  submitLabel: string;
  form: UseFormReturn<Values>;
  onSubmit(values: Values): Promise<unknown>;
  onClose(): void;
  children: ReactNode;
}

export function FormDialog<Values extends FieldValues>(props: FormDialogProps<Values>): ReactNode {
  const { submitLabel, form, onSubmit, children, ...dialog } = props;
  const actions = (
    <>
      <CancelButton />
      <SubmitButton>{submitLabel}</SubmitButton>
    </>
  );
  return (
    <Dialog {...dialog}>
      <Form form={form} onSubmit={onSubmit} actions={actions}>
        {children}
      </Form>
    </Dialog>
  );
}
