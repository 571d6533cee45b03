"use client";
import { createContext, type ReactNode, use, useEffect, useState } from "react";
import {
  type ControllerRenderProps,
  type FieldValues,
  FormProvider,
  type Path,
  useController,
  type UseControllerProps,
  useFormState,
  type UseFormReturn,
} from "react-hook-form";
import { ApiError } from "@/lib/kernel/api/client";
import { Button, type ButtonProps } from "./button";
import { cn } from "./cn";
import { ErrorNotice } from "./error-notice";
import { Field, FieldGroup, type FieldProps } from "./field";
import { useOneAtATime } from "./once";

/** The labels, by name, of the fields that are on the page, which are those that can show an error. */
const ShownFields = createContext(new Map<string, string>());

/** Puts each detail of a refusal at its field, and says whether each had one. */
function placeErrors<Values extends FieldValues>(
  error: unknown,
  form: UseFormReturn<Values>,
  shown: Map<string, string>,
): boolean {
  if (!(error instanceof ApiError) || error.details.length === 0) return false;
  let unplaced = false;
  let shouldFocus = true;
  for (const { field = "", message } of error.details) {
    // A fault in `origins.2` shows at the list `origins`.
    const name = [...shown.keys()].find((name) => field === name || field.startsWith(`${name}.`));
    if (name === undefined) {
      unplaced = true;
    } else {
      form.setError(name as Path<Values>, { message }, { shouldFocus });
      shouldFocus = false;
    }
  }
  return !unplaced;
}

interface FormProps<Values extends FieldValues> {
  form: UseFormReturn<Values>;
  /** What this throws is shown: at its fields where it names them, otherwise above the actions. */
  onSubmit(values: Values): Promise<unknown>;
  /** The buttons at the end, such as a `SubmitButton`. */
  actions?: ReactNode;
  className?: string;
  children: ReactNode;
}

export function Form<Values extends FieldValues>(props: FormProps<Values>): ReactNode {
  const { form, onSubmit, actions, className, children } = props;
  const [shown] = useState(() => new Map<string, string>());
  const [problem, setProblem] = useState<ReactNode>();
  const once = useOneAtATime<unknown>();
  const submit = form.handleSubmit(async (values) => {
    setProblem(undefined);
    try {
      await onSubmit(values);
    } catch (error) {
      if (placeErrors(error, form, shown)) return;
      setProblem(<ErrorNotice error={error} labels={new Map(shown)} />);
    }
  });
  return (
    <FormProvider {...form}>
      <ShownFields value={shown}>
        <form
          noValidate
          // Sent before the page's script has loaded, a GET would put a password in the address.
          method="post"
          className={cn("flex flex-col gap-4", className)}
          onSubmit={(event) => {
            // React passes the event up from a dialog to a form around its trigger.
            event.stopPropagation();
            event.preventDefault();
            void once(() => submit(event));
          }}
        >
          {children}
          {problem}
          {actions && <div className="flex flex-wrap justify-end gap-2">{actions}</div>}
        </form>
      </ShownFields>
    </FormProvider>
  );
}

export function SubmitButton(props: ButtonProps): ReactNode {
  const { isSubmitting } = useFormState();
  return <Button type="submit" variant="primary" loading={isSubmitting} {...props} />;
}

export interface FormFieldProps extends Omit<FieldProps, "children" | "error"> {
  /** The field's name in the API, so that a refusal finds it. */
  name: string;
  required?: boolean;
  rules?: UseControllerProps["rules"];
}

type Control<Value> = Omit<ControllerRenderProps, "value"> & { value: Value };

/** Ties any control to the `Form` around it. With `group`, it holds several controls. */
export function FormField<Value>(
  props: FormFieldProps & { group?: boolean; children(control: Control<Value>): ReactNode },
): ReactNode {
  const { name, required, rules, group, children, ...rest } = props;
  const { field, fieldState } = useController({
    name,
    rules: { required: required && "This field is required", ...rules },
  });
  const shown = use(ShownFields);
  useEffect(() => {
    shown.set(name, rest.label);
    return () => void shown.delete(name);
  }, [shown, name, rest.label]);
  const Frame = group ? FieldGroup : Field;
  return (
    <Frame error={fieldState.error?.message} {...rest}>
      {children(field)}
    </Frame>
  );
}
