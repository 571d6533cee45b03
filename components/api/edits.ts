/**
 * Writes that cannot undo what someone else did since the page read it.
 *
 * Each is sent with the `ETag` of what the person saw. After a 412 the resource is read again. If
 * a field of the page's own has changed, the person is shown the change. If not, as when a new
 * version was saved under an open settings dialog, the write is sent again with the new tag. A row
 * of a list has no tag, and so begins with that second read.
 */
import { useQueryClient } from "@tanstack/react-query";
import { useEffect, useEffectEvent, useRef } from "react";
import { type DefaultValues, type FieldValues, useForm, type UseFormReturn } from "react-hook-form";
import { ApiError } from "@/lib/kernel/api/client";
import { isSame, mergeValues } from "./changes";
import { api, etags, hasStatus, type Input, type Output, type Route } from "./client";
import { useWrite, type Write, type WriteOptions } from "./hooks";
import { StaleEdit } from "./stale-edit";

const MAX_ATTEMPTS = 3;
const CHANGED = "Someone else changed this in the meantime.";
const DELETED = "Someone else deleted this in the meantime.";

/** A function is for a write that replaces more than the page edits. */
type EditInput<Key extends Route, Read extends Route> =
  Input<Key> | ((current: Output<Read>) => Input<Key>);

interface Edit<Key extends Route, Read extends Route> {
  /** The resource as the person saw it, or undefined to create it. */
  shown: Output<Read> | undefined;
  input: EditInput<Key, Read>;
}

async function readAgain<Read extends Route>(
  read: Read,
  input: object,
): Promise<Output<Read> | undefined> {
  const key = Object.entries(input).filter(([name]) => read.includes(`{${name}}`));
  return api(read, Object.fromEntries(key) as Input<Read>).catch((error: unknown) => {
    if (hasStatus(error, 404)) return undefined;
    throw error;
  });
}

/** `review` is given the resource as it is now, and throws unless the write may go ahead. */
async function sendEdit<Key extends Route, Read extends Route>(
  route: Key,
  read: Read,
  { shown, input }: Edit<Key, Read>,
  review: (current: Output<Read> | undefined) => void,
): Promise<Output<Key>> {
  let base = shown;
  for (let attempt = 1; attempt <= MAX_ATTEMPTS; attempt++) {
    const fields = input instanceof Function ? input(base as Output<Read>) : input;
    const [header, value] = base ? ["if-match", etags.get(base)] : ["if-none-match", "*"];
    try {
      if (value) return await api(route, fields, undefined, { [header]: value });
    } catch (error) {
      if (!hasStatus(error, 412)) throw error;
    }
    base = await readAgain(read, fields as object);
    review(base);
  }
  throw new StaleEdit(
    "Nothing was saved.",
    [],
    "Either this keeps changing, or a proxy alters the ETag header. Try again.",
  );
}

interface EditOptions<Key extends Route, Read extends Route, Values> extends WriteOptions<Key> {
  /** The route that reads what is edited. */
  read: Read;
  /** The fields that matter to this write. */
  toValues(resource: Output<Read>): Values;
}

/** For a button or a switch. After a refusal the page is read again, so a second try goes through. */
export function useEdit<Key extends Route, Read extends Route>(
  route: Key,
  { read, toValues, ...options }: EditOptions<Key, Read, object>,
): Write<Key, Edit<Key, Read> & { shown: Output<Read> }> {
  const queries = useQueryClient();
  return useWrite(options, (edit) =>
    sendEdit(route, read, edit, (current) => {
      const seen = toValues(edit.shown);
      const changes = current ? mergeValues(seen, seen, toValues(current)).changes : [];
      if (current && changes.length === 0) return;
      void queries.invalidateQueries();
      const advice = current ? "Nothing was done. Try again if you still mean to." : "";
      throw new StaleEdit(current ? CHANGED : DELETED, changes, advice);
    }),
  );
}

interface FormOptions<
  Key extends Route,
  Read extends Route,
  Shown,
  Values,
> extends WriteOptions<Key> {
  read: Read;
  /** What the form edits, or undefined when it creates. */
  shown: Shown;
  toValues(resource: Output<Read> | NoInfer<Shown>): Values;
}

interface EditForm<Key extends Route, Read extends Route, Values extends FieldValues> {
  form: UseFormReturn<Values>;
  save(input: EditInput<Key, Read>): Promise<Output<Key>>;
}

/** For a form. A refusal takes the other person's changes into it, and keeps what was typed. */
export function useEditForm<
  Key extends Route,
  Read extends Route,
  Shown extends Output<Read> | undefined,
  Values extends FieldValues,
>(
  route: Key,
  { read, shown, toValues, ...options }: FormOptions<Key, Read, Shown, Values>,
): EditForm<Key, Read, Values> {
  const queries = useQueryClient();
  const form = useForm<Values>({ defaultValues: toValues(shown) as DefaultValues<Values> });
  // What the form's values are an edit of. `shown` may move on while someone is typing.
  const base = useRef<Output<Read> | Shown>(shown);
  const wasRefused = useRef(false);
  const mayCreateAnew = useRef(false);

  const followIfUntouched = useEffectEvent(() => {
    if (!shown || !base.current || !isSame(form.getValues(), form.formState.defaultValues)) return;
    if (!isSame(toValues(shown), toValues(base.current))) form.reset(toValues(shown));
    base.current = shown;
  });
  useEffect(() => followIfUntouched(), [shown]);
  // Not at the refusal itself, when a fresh read could take the form off the page.
  useEffect(() => () => void (wasRefused.current && queries.invalidateQueries()), [queries]);

  function review(current: Output<Read> | undefined): void {
    const before = base.current;
    wasRefused.current = true;
    if (!current) {
      if (!before || mayCreateAnew.current) return;
      mayCreateAnew.current = route.startsWith("PUT ");
      const advice = mayCreateAnew.current ? " Save again to create it anew." : "";
      throw new StaleEdit(DELETED, [], `Nothing was saved.${advice}`);
    }
    if (!before && read.endsWith("{name}")) {
      const message = "Someone else has just taken this name";
      const details = [{ field: "name", message }];
      throw new ApiError(412, { error: { code: "precondition_failed", message, details } });
    }
    const theirs = toValues(current);
    const { merged, changes } = mergeValues(toValues(before), form.getValues(), theirs);
    if (changes.length === 0) return;
    base.current = current;
    form.reset(theirs);
    form.reset(merged, { keepDefaultValues: true });
    const advice =
      "Nothing was saved. The form now has their changes and yours: check it, and save again.";
    throw new StaleEdit(CHANGED, changes, advice);
  }

  const write = useWrite(options, async (input: EditInput<Key, Read>) => {
    const sent = form.getValues();
    const output = await sendEdit(route, read, { shown: base.current, input }, review);
    form.reset(sent, { keepValues: true });
    return output;
  });
  return { form, save: write.mutateAsync };
}
