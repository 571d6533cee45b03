"use client";
import { createContext, type ReactNode, use, useId } from "react";
import { cn } from "./cn";
import { LabelledText } from "./labelled-text";

interface ControlAttributes {
  id?: string;
  "aria-describedby"?: string;
  "aria-invalid"?: boolean;
}

const FieldContext = createContext<ControlAttributes>({});

/** The attributes that tie a control to the label, hint and error of the `Field` around it. */
export function useFieldControl(): ControlAttributes {
  return use(FieldContext);
}

export interface FieldProps {
  label: string;
  hint?: ReactNode;
  error?: string;
  /** Something doubtful about the value, which does not stop a save. */
  warning?: string;
  optional?: boolean;
  /** Puts the control before its label, as for a switch or a checkbox. */
  inline?: boolean;
  className?: string;
  children: ReactNode;
}

export function Field(props: FieldProps): ReactNode {
  const { label, hint, error, warning, optional, inline, className, children } = props;
  const id = useId();
  const noteId = `${id}-note`;
  const warningId = `${id}-warning`;
  const control = {
    id,
    "aria-describedby":
      [(error || hint) && noteId, warning && warningId].filter(Boolean).join(" ") || undefined,
    "aria-invalid": error ? true : undefined,
  };
  const caption = (
    <div className="flex items-baseline gap-1.5">
      <label htmlFor={id} className="font-medium">
        {label}
      </label>
      {optional && <span className="text-xs text-muted">optional</span>}
    </div>
  );
  const note = (
    <>
      <FieldNote id={noteId} hint={hint} error={error} />
      {warning && (
        <p id={warningId} role="status" className="text-xs wrap-anywhere text-warning">
          {warning}
        </p>
      )}
    </>
  );
  return (
    <FieldContext value={control}>
      {inline ? (
        <div className={cn("flex items-start gap-2.5", className)}>
          <div className="flex h-5 items-center">{children}</div>
          <div className="min-w-0">
            {caption}
            {note}
          </div>
        </div>
      ) : (
        <div className={cn("flex min-w-0 flex-col gap-1.5", className)}>
          {caption}
          {children}
          {note}
        </div>
      )}
    </FieldContext>
  );
}

function FieldNote(props: { id: string; hint: ReactNode; error: string | undefined }): ReactNode {
  const { id, hint, error } = props;
  if (!error && !hint) return null;
  return (
    <p
      id={id}
      role={error ? "alert" : undefined}
      className={cn("text-xs wrap-anywhere", error ? "text-danger" : "text-muted")}
    >
      <LabelledText>{error ?? hint}</LabelledText>
    </p>
  );
}

/** A label, hint and error for several controls that answer one question. */
export function FieldGroup({ label, hint, error, className, children }: FieldProps): ReactNode {
  const noteId = useId();
  return (
    <fieldset aria-describedby={noteId} className={cn("flex min-w-0 flex-col gap-1.5", className)}>
      <legend className="mb-1.5 font-medium">{label}</legend>
      {children}
      <FieldNote id={noteId} hint={hint} error={error} />
    </fieldset>
  );
}
