"use client";
import type { ReactNode } from "react";
import { FormField, type FormFieldProps } from "./form";
import { Input, type InputProps, type Option, Select, Textarea, type TextareaProps } from "./input";
import { TagInput, type TagInputProps } from "./tag-input";
import { CheckboxGroup, type Choice, RadioCards, Switch } from "./toggles";

type TextProps = Pick<
  InputProps,
  "type" | "mono" | "placeholder" | "autoComplete" | "autoFocus" | "disabled" | "list"
>;

export function TextField(props: FormFieldProps & TextProps): ReactNode {
  const {
    type,
    mono,
    placeholder,
    autoComplete = "off",
    autoFocus,
    disabled,
    list,
    ...field
  } = props;
  const input = { type, mono, placeholder, autoComplete, autoFocus, disabled, list };
  return (
    <FormField<string | null> {...field}>
      {(control) => <Input {...control} value={control.value ?? ""} {...input} />}
    </FormField>
  );
}

/** Its value is a number, or `null` while it is empty. */
export function NumberField(
  props: FormFieldProps & Pick<InputProps, "min" | "max" | "placeholder">,
): ReactNode {
  const { min, max, placeholder, ...field } = props;
  return (
    <FormField<number | null> {...field}>
      {(control) => (
        <Input
          type="number"
          step="any"
          {...control}
          min={min}
          max={max}
          placeholder={placeholder}
          value={control.value ?? ""}
          onChange={({ target }) => control.onChange(target.value ? target.valueAsNumber : null)}
        />
      )}
    </FormField>
  );
}

export function TextareaField(
  props: FormFieldProps & Pick<TextareaProps, "mono" | "rows" | "placeholder">,
): ReactNode {
  const { mono, rows = 3, placeholder, ...field } = props;
  return (
    <FormField<string | null> {...field}>
      {(control) => (
        <Textarea
          {...control}
          mono={mono}
          rows={rows}
          placeholder={placeholder}
          value={control.value ?? ""}
        />
      )}
    </FormField>
  );
}

export function SelectField(
  props: FormFieldProps & { options: readonly Option[]; disabled?: boolean },
): ReactNode {
  const { options, disabled, ...field } = props;
  return (
    <FormField<string | null> {...field}>
      {(control) => (
        <Select {...control} options={options} disabled={disabled} value={control.value ?? ""} />
      )}
    </FormField>
  );
}

export function SwitchField(props: FormFieldProps): ReactNode {
  return (
    <FormField<boolean> inline {...props}>
      {({ value, onChange, ref }) => (
        <Switch ref={ref} checked={value} onCheckedChange={onChange} />
      )}
    </FormField>
  );
}

export function TagsField(
  props: FormFieldProps & Pick<TagInputProps, "suggestions" | "placeholder">,
): ReactNode {
  const { suggestions, placeholder, ...field } = props;
  return (
    <FormField<string[] | null> {...field}>
      {({ value, onChange, ref }) => (
        <TagInput
          value={value ?? []}
          onChange={onChange}
          ref={ref}
          suggestions={suggestions}
          placeholder={placeholder}
        />
      )}
    </FormField>
  );
}

export function CheckboxesField(props: FormFieldProps & { options: readonly Option[] }): ReactNode {
  const { options, ...field } = props;
  return (
    <FormField<string[]> group {...field}>
      {({ value, onChange }) => (
        <CheckboxGroup options={options} value={value} onChange={onChange} />
      )}
    </FormField>
  );
}

export function RadioField(props: FormFieldProps & { options: readonly Choice[] }): ReactNode {
  const { options, ...field } = props;
  return (
    <FormField<string> group {...field}>
      {({ value, onChange }) => <RadioCards options={options} value={value} onChange={onChange} />}
    </FormField>
  );
}
