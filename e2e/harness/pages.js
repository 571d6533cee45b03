export const EDITING_PAGES = ["editor", "failure"];

/** The address of every signed-in page, by name, given a script that has failed and a run. */
export function everyPage({ script, failureId, run }) {
  const admin = ["connections", "secrets", "users", "personas", "projects", "api-keys", "audit"];
  return {
    overview: "/",
    automations: "/automations",
    "new-script": "/automations/new",
    editor: script,
    endpoint: `${script}/endpoint`,
    requests: `${script}/requests`,
    tools: `${script}/tools`,
    failures: `${script}/failures`,
    failure: `${script}/failures?failure=${failureId}`,
    runs: run.slice(0, run.lastIndexOf("/")),
    run,
    "all-runs": "/runs",
    approvals: "/approvals",
    versions: `${script}/versions`,
    reference: "/reference",
    "connected-apps": "/connected-apps",
    ...Object.fromEntries(admin.map((name) => [name, `/admin/${name}`])),
    "sql-console": "/admin/connections/local",
    alerts: "/admin/settings/alerts",
    "bot-check": "/admin/settings/bot-check",
    mcp: "/admin/settings/mcp",
  };
}
