import { stringifyJson } from "@/lib/kernel/data/json";
import { pathOf } from "@/lib/scripts/store";
import type { Deployment } from "./deployment";
import { entryFields, scriptFields, SOURCE } from "./fields";
import type { Plan } from "./plan";
import {
  differences,
  EXISTS,
  type Fields,
  type Lock,
  noteImport,
  type State,
  type Traces,
  unseenChanges,
} from "./seen";

const SHOWN_CHARACTERS = 60;

/** A script or tool, as the server has it and as the import would leave it. */
interface Subject {
  name: string;
  current: Fields;
  wanted: Fields;
  /** Whether the files say anything about a field. A script need not have a `.json`. */
  decides(field: string): boolean;
}

function subjectsOf({ scripts, files }: Plan): Subject[] {
  const ofScripts = scripts.map(({ entry, current }) => ({
    name: pathOf(entry),
    current: current ? scriptFields(current.version, entry.before) : {},
    wanted: scriptFields(entry, entry.after),
    decides: (field: string) => !current || !!entry.manifest || [EXISTS, SOURCE].includes(field),
  }));
  const ofFiles = files.flatMap(({ entries }) =>
    entries.map(({ name, current, wanted }) => ({
      name,
      current: entryFields(current),
      wanted: entryFields(wanted),
      decides: () => true,
    })),
  );
  return [...ofScripts, ...ofFiles];
}

function show(value: unknown): string {
  const text = value === undefined ? "not set" : stringifyJson(value);
  return text.length > SHOWN_CHARACTERS ? `${text.slice(0, SHOWN_CHARACTERS)}…` : text;
}

function describe(field: string, { current, wanted }: Subject): string {
  if (field === EXISTS) return `it was ${current[EXISTS] ? "added" : "deleted"} on the server`;
  if (field === SOURCE) return "its source was changed on the server";
  const [group] = field.split(".");
  const hasGroup = (fields: Fields): boolean =>
    Object.keys(fields).some((each) => each.startsWith(`${group}.`));
  if (hasGroup(wanted) && !hasGroup(current)) return `its ${group} was removed on the server`;
  if (hasGroup(current) && !hasGroup(wanted)) {
    return `its ${group} was set on the server, and the files would remove it`;
  }
  return `${field} is ${show(current[field])} on the server, and ${show(wanted[field])} in the files`;
}

/** What one import overwrites, and whether its files had seen that. */
export class Overwrites {
  private readonly subjects: Subject[];

  constructor(
    plan: Plan,
    private readonly lock: Lock,
  ) {
    this.subjects = subjectsOf(plan);
  }

  /** A line for each change on the server that would be lost. */
  unseen(traces: Traces): string[] {
    return this.subjects.flatMap((subject) => {
      const { name, current, wanted } = subject;
      const fields = unseenChanges(current, wanted, this.lock[name], traces[name]);
      const named = fields.includes(EXISTS) ? [EXISTS] : fields;
      return [...new Set(named.map((field) => `${name}: ${describe(field, subject)}.`))];
    });
  }

  /** The names of those that someone has changed since the plan was made. */
  changedIn(state: State): string[] {
    return this.subjects
      .filter(({ name, current }) => differences(current, state.get(name) ?? {}).length > 0)
      .map(({ name }) => name);
  }

  /** Call it once the import's changes are made. */
  async note(deployment: Deployment): Promise<void> {
    const state = await deployment.state();
    await deployment.changeTraces((traces) => {
      for (const { name, current, wanted, decides } of this.subjects) {
        // What was written is read back, since an operation may tidy a value.
        const after = differences(current, wanted).length > 0 ? state.get(name) : current;
        traces[name] = noteImport(current, after ?? {}, decides, this.lock[name], traces[name]);
      }
    });
  }
}
