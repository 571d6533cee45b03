import { api } from "@/components/api/client";
import { qualifiedName } from "@/components/scripts/labels";
import { DECLARED_TOOLS, matchesTool } from "@/lib/access/identity/patterns";
import { type Persona, Policy } from "@/lib/access/identity/policy";

const inWords = new Intl.ListFormat("en");
const TOOLS_NAMED = 5;

/** What people and agents could no longer do. Scripts are for the server to judge. */
async function lostByCallers(changed: Persona): Promise<string[]> {
  const [{ items }, { tools }] = await Promise.all([
    api("GET /admin/personas", {}),
    api("GET /admin/known-names", {}),
  ]);
  const before = new Policy(items);
  const after = new Policy([...items.filter(({ name }) => name !== changed.name), changed]);
  const roles = [
    ...(items.find(({ name }) => name === changed.name)?.roles ?? []),
    ...changed.roles,
  ];
  return [...new Set(roles)].flatMap((role) => {
    const lost = tools.filter(
      (tool) => before.mayCallTool([role], tool) && !after.mayCallTool([role], tool),
    );
    const declared = lost.filter((tool) => matchesTool(DECLARED_TOOLS, tool));
    const named = declared.slice(0, TOOLS_NAMED).map(({ name }) => name);
    if (declared.length > named.length) named.push(`${declared.length - named.length} more`);
    const losses = [
      ...(lost.some(({ name }) => name === "manage_script") ? ["open or edit scripts"] : []),
      ...(named.length > 0 ? [`call ${inWords.format(named)}`] : []),
    ];
    return losses.map((loss) => `The role ${role} can no longer ${loss}.`);
  });
}

/** One line for each thing that works now, and would not with the persona as it is given. */
export async function whatStops(changed: Persona): Promise<string[]> {
  const [scripts, callers] = await Promise.all([
    api("POST /admin/personas/{name}/impact", changed),
    lostByCallers(changed),
  ]);
  const lines = scripts.items.map(
    (script) =>
      `${qualifiedName(script)}, behind ${inWords.format(script.uses)}, loses ${inWords.format(script.loses)}.`,
  );
  return [...lines, ...callers];
}
