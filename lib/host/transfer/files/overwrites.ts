import { stringifyJson } from "@/lib/kernel/data/json";
import { pathOf } from "@/lib/scripts/store";
import { type Deployment, TRACES } from "./deployment";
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
  unseenInRemoved,
} from "./seen";

const SHOWN_CHARACTERS = 60;

/** A script or tool, as the server has it and as the import would leave it. */
interface Subject {
  /** On the server. A new one has its name from the files. */
  name: string;
  /** Its name afterwards, if the import renames it. */
  newName?: string;
  current: Fields;
  wanted: Fields;
  /** Whether the files say anything about a field. A script need not have a `.json`. */
  decides(field: string): boolean;
}

function subjectsOf({ scripts, removals, files }: Plan): Subject[] {
  const ofScripts = scripts.map(({ entry, current }) => ({
    name: pathOf(entry.renamed ?? entry),
    newName: entry.renamed && pathOf(entry),
    current: current ? scriptFields(current.version, entry.before) : {},
    wanted: scriptFields(entry, entry.after),
    decides: (field: string) => !current || !!entry.manifest || [EXISTS, SOURCE].includes(field),
  }));
  const ofRemovals = removals.map(({ script, before }) => ({
    name: pathOf(script),
    current: scriptFields(script.version, before),
    wanted: {},
    decides: () => true,
  }));
  const ofFiles = files.flatMap(({ entries }) =>
    entries.map(({ name, current, wanted }) => ({
      name,
      current: entryFields(current),
      wanted: entryFields(wanted),
      decides: () => true,
    })),
  );
  return [...ofRemovals, ...ofScripts, ...ofFiles];
}

function show(value: unknown): string {
  const text = value === undefined ? "not set" : stringifyJson(value);
  return text.length > SHOWN_CHARACTERS ? `${text.slice(0, SHOWN_CHARACTERS)}…` : text;
}

function describe(field: string, { current, wanted, newName }: Subject): string {
  if (field === EXISTS && newName)
    return `it got this name on the server, and the files would make it ${newName}`;
  if (field === EXISTS) return `it was ${current[EXISTS] ? "added" : "deleted"} on the server`;
  if (field === SOURCE) return "its source was changed on the server";
  const [group] = field.split(".");
  if (!wanted[EXISTS])
    return `its ${group} was changed on the server, and the import would delete it`;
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
  private readonly compared: Subject[];

  constructor(
    plan: Plan,
    private readonly lock: Lock,
  ) {
    const subjects = subjectsOf(plan);
    const vacated = subjects.filter(({ newName }) => newName).map(({ name }) => name);
    // What the server knows under such a name is about the script that leaves it.
    const isHeir = ({ name, current }: Subject): boolean =>
      !current[EXISTS] && vacated.includes(name);
    this.subjects = subjects;
    this.compared = subjects.filter((subject) => !isHeir(subject));
  }

  /** A line for each change on the server that would be lost. */
  unseen(traces: Traces): string[] {
    return this.compared.flatMap((subject) => {
      const fields = this.unseenFields(subject, traces[subject.name]);
      const named = fields.includes(EXISTS) ? [EXISTS] : fields;
      return [...new Set(named.map((field) => `${subject.name}: ${describe(field, subject)}.`))];
    });
  }

  private unseenFields(
    { name, newName, current, wanted }: Subject,
    traces?: Traces[string],
  ): string[] {
    const seen = this.lock[name];
    if (!wanted[EXISTS]) return unseenInRemoved(current, seen, traces);
    if (!newName) return unseenChanges(current, wanted, seen, traces);
    // The lock file has the new name if the rename came before the export.
    const seenFields = this.lock[newName]?.[SOURCE] ? this.lock[newName] : seen;
    return [
      ...unseenChanges({ [EXISTS]: true }, {}, seen, traces),
      ...unseenChanges(current, wanted, seenFields, traces),
    ];
  }

  /** The names of those that someone has changed since the plan was made. */
  changedIn(state: State): string[] {
    return this.compared
      .filter(({ name, current }) => differences(current, state.get(name) ?? {}).length > 0)
      .map(({ name }) => name);
  }

  /** Call it once the import's changes are made. */
  async note(deployment: Deployment): Promise<void> {
    const state = await deployment.state();
    // A rename is followed as the end of one name and the start of another. The ends go first.
    const steps = this.subjects.flatMap(({ newName, ...subject }): Subject | Subject[] =>
      newName
        ? [
            { ...subject, wanted: {} },
            { ...subject, name: newName, current: {} },
          ]
        : subject,
    );
    const stays = ({ wanted }: Subject): number => Number(EXISTS in wanted);
    steps.sort((one, other) => stays(one) - stays(other));
    await deployment.remember(TRACES, (traces) => {
      for (const { name, current, wanted, decides } of steps) {
        // What was written is read back, since an operation may tidy a value.
        const isWritten = wanted[EXISTS] && differences(current, wanted).length > 0;
        const after = isWritten ? state.get(name) : wanted;
        traces[name] = noteImport(current, after ?? {}, decides, this.lock[name], traces[name]);
      }
    });
  }
}
