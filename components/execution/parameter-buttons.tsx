"use client";
import { Plus } from "lucide-react";
import { type ReactNode, useMemo } from "react";
import { useFormContext, useWatch } from "react-hook-form";
import { formatJson } from "@/components/api/exact-json";
import { Button } from "@/components/ui/button";
import { parseArguments, validateJson } from "./arguments-field";
import { runParameters } from "./run-parameters";

/** Undefined while the text is no JSON object, which a button would overwrite. */
function typedArguments(text: string): object | undefined {
  if (validateJson(text) !== true) return undefined;
  const value = parseArguments(text) ?? {};
  return Object.getPrototypeOf(value) === Object.prototype ? value : undefined;
}

/** Under an `ArgumentsField`: a button for each parameter that the source reads, which adds it. */
export function ParameterButtons({ source }: { source: string }): ReactNode {
  const form = useFormContext<{ args: string }>();
  const typed = typedArguments(useWatch({ control: form.control, name: "args" }));
  const parameters = useMemo(() => [...runParameters(source)], [source]);
  if (parameters.length === 0) return null;
  function add(name: string, value: unknown): void {
    form.setValue("args", formatJson({ ...typed, [name]: value ?? "" }), { shouldDirty: true });
    form.setFocus("args");
  }
  return (
    <div role="group" aria-label="Parameters" className="flex flex-wrap items-center gap-1.5">
      <span className="text-xs text-muted">The script reads</span>
      {parameters.map(([name, value]) => (
        <Button
          key={name}
          size="sm"
          icon={Plus}
          className="font-mono"
          disabled={!typed || Object.hasOwn(typed, name)}
          onClick={() => add(name, value)}
        >
          {name}
        </Button>
      ))}
    </div>
  );
}
