import { DECLARED_TOOLS, matchesPattern, matchesTool, type ToolIdentity } from "./patterns";

export interface Rules {
  allow: string[];
  deny: string[];
}

export interface Persona {
  name: string;
  description: string;
  roles: string[];
  tools: Rules;
  connections: Rules;
}

export const BUILT_IN_PERSONAS: readonly Persona[] = [
  {
    name: "admin",
    description: "Every tool and every connection.",
    roles: ["admin"],
    tools: { allow: ["*"], deny: [] },
    connections: { allow: ["*"], deny: [] },
  },
  {
    name: "author",
    description: "Manages their own scripts and keeps key-value state, with no connection.",
    roles: ["author"],
    tools: {
      allow: [
        "platform:manage_script",
        "platform:run_script",
        "platform:kv_*",
        "platform:enqueue",
        "platform:sleep",
        "platform:wait",
        "platform:signal",
        "platform:ask",
      ],
      deny: [],
    },
    connections: { allow: [], deny: [] },
  },
  {
    name: "caller",
    description: "Calls the declared tools.",
    roles: ["caller"],
    tools: { allow: [DECLARED_TOOLS], deny: [] },
    connections: { allow: [], deny: [] },
  },
];

function permits(rules: Rules[], matches: (pattern: string) => boolean): boolean {
  return (
    rules.some(({ allow }) => allow.some(matches)) && !rules.some(({ deny }) => deny.some(matches))
  );
}

/** The personas at one moment. A deny in any persona held wins, and no match is a refusal. */
export class Policy {
  constructor(readonly personas: readonly Persona[]) {}

  mayCallTool(roles: readonly string[], tool: ToolIdentity): boolean {
    const rules = this.held(roles).map((persona) => persona.tools);
    return permits(rules, (pattern) => matchesTool(pattern, tool));
  }

  mayUseConnection(roles: readonly string[], connection: string): boolean {
    const rules = this.held(roles).map((persona) => persona.connections);
    return permits(rules, (pattern) => matchesPattern(pattern, connection));
  }

  personasOf(roles: readonly string[]): string[] {
    return this.held(roles).map((persona) => persona.name);
  }

  private held(roles: readonly string[]): Persona[] {
    return this.personas.filter((persona) => persona.roles.some((role) => roles.includes(role)));
  }
}
