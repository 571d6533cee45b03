"use client";
import { ChevronRight, Plus, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useFieldArray, useFormContext, useFormState, useWatch } from "react-hook-form";
import { useScript } from "@/components/scripts/script-context";
import { Button, IconButton } from "@/components/ui/button";
import { cn } from "@/components/ui/cn";
import { SelectField, TagsField, TextField } from "@/components/ui/form-fields";
import { SCHEMA_FIELDS } from "@/lib/triggers/endpoints/route-settings";
import { type BindingValues, takesBody, toRouteValues } from "./binding-values";
import { possibleHandlers } from "./routes";
import { SchemaField } from "./schema-field";

const METHODS = ["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD"];

/** The binding's routes. While it has none, this is only the button that makes the first. */
export function RouteFields(): ReactNode {
  const form = useFormContext<BindingValues>();
  const { fields, append, remove } = useFieldArray<BindingValues, "routes">({ name: "routes" });
  const handlers = possibleHandlers(useScript().functions);

  /** The first routes are what the binding has answered so far. */
  function add(): void {
    const { routes, methods, path } = form.getValues();
    if (routes.length === 0 && methods.length > 0 && handlers.includes("handle")) {
      return append(methods.map((method) => toRouteValues({ method, path, function: "handle" })));
    }
    const unused = handlers.find((name) => !routes.some((route) => route.function === name));
    append(toRouteValues({ method: "GET", path: "", function: unused ?? handlers[0] ?? "handle" }));
  }

  return (
    <div className="flex flex-col gap-2">
      {fields.map(({ id }, index) => (
        <RouteRow key={id} index={index} handlers={handlers} onRemove={() => remove(index)} />
      ))}
      <div className="flex flex-wrap items-center gap-x-3 gap-y-1">
        <Button size="sm" icon={Plus} onClick={add}>
          {fields.length > 0 ? "Add a route" : "Use routes"}
        </Button>
        <p className="text-xs text-muted">
          {fields.length > 0
            ? 'A function reads {id} as req["params"]["id"]. Plain text in a path wins over a variable.'
            : "For several paths, a function for each, or schemas."}
        </p>
      </div>
    </div>
  );
}

interface RouteRowProps {
  index: number;
  handlers: string[];
  onRemove(): void;
}

function RouteRow({ index, handlers, onRemove }: RouteRowProps): ReactNode {
  const name = `routes.${index}` as const;
  const form = useFormContext<BindingValues>();
  const route = useWatch<BindingValues, typeof name>({ name }) ?? form.getValues(name);
  const isSignedIn = useWatch<BindingValues, "auth_mode">({ name: "auth_mode" }) === "signed_in";
  const errors = useFormState<BindingValues>({ name }).errors.routes?.[index];
  const [open, setOpen] = useState(false);
  if (!open && (errors?.allowed_roles ?? SCHEMA_FIELDS.some((field) => errors?.[field]))) {
    setOpen(true);
  }
  const set = [
    ...SCHEMA_FIELDS.filter((field) => route[field].trim()).map((field) => field.split("_")[0]),
    ...(isSignedIn && route.allowed_roles.length > 0 ? ["roles"] : []),
  ];
  return (
    <div
      role="group"
      aria-label={`Route ${index + 1}`}
      className="flex flex-col gap-2 rounded-md border bg-canvas p-3"
    >
      <div className="grid grid-cols-[6rem_1fr] gap-2 sm:grid-cols-[6rem_1fr_1fr]">
        <SelectField name={`${name}.method`} label="Method" options={METHODS} />
        <TextField mono name={`${name}.path`} label="Path" placeholder="/" />
        <SelectField
          name={`${name}.function`}
          label="Function"
          className="max-sm:col-span-2"
          options={[...new Set([...handlers, route.function])]}
        />
      </div>
      <div className="flex items-center justify-between">
        <Button variant="ghost" size="sm" aria-expanded={open} onClick={() => setOpen(!open)}>
          <ChevronRight className={open ? "rotate-90" : undefined} />
          {isSignedIn ? "Schemas and roles" : "Schemas"}
          {set.length > 0 && <span className="font-normal text-muted">({set.join(", ")})</span>}
        </Button>
        <IconButton label="Remove route" icon={Trash2} onClick={onRemove} />
      </div>
      {/* Closed, its fields stay in the form, so that a refusal finds them. */}
      <div className={cn("flex-col gap-4", open ? "flex" : "hidden")}>
        <SchemaField route={index} part="query" />
        {takesBody(route.method) && <SchemaField route={index} part="body" />}
        <SchemaField route={index} part="response" />
        {isSignedIn && (
          <TagsField
            optional
            name={`${name}.allowed_roles`}
            label="Roles for this route"
            placeholder="Whoever may call the endpoint"
            suggestions={["admin", "author", "caller"]}
          />
        )}
      </div>
    </div>
  );
}
