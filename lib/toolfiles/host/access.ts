import type { Environment } from "@/lib/kernel/base/environment";

/** The operator's flags. */
export interface AccessOptions {
  /** Undefined when `--allowed-paths` is not given. */
  allowedPaths: readonly string[] | undefined;
  disabledLibs: readonly string[];
  /** What code sent to `execute_script` may import beyond its safe defaults. */
  enabledLibs: readonly string[];
  env: Environment;
  argv: readonly string[];
}

/** What one kind of code may reach. The server holds it to this, whatever it imports. */
export interface Access {
  /** Undefined is everywhere. */
  folders: readonly string[] | undefined;
  environment: Readonly<Record<string, string>>;
  argv: readonly string[];
  withheld: ReadonlyMap<string, string>;
}

export const ENABLEABLE_LIBS = ["os", "sys", "subprocess", "requests"];

/** Portico's own credentials reach no script, nor a program that a script starts. */
const OWN_VARIABLE = /^(PORTICO_|SCRIPTLING_BEARER_TOKEN$)/;

/** Tool files are the operator's own code. */
export function operatorAccess({ allowedPaths, disabledLibs, env, argv }: AccessOptions): Access {
  const variables = Object.entries(env).flatMap(([name, value]): [string, string][] =>
    value === undefined || OWN_VARIABLE.test(name) ? [] : [[name, value]],
  );
  return {
    folders: allowedPaths,
    environment: Object.fromEntries(variables),
    argv,
    withheld: new Map(disabledLibs.map((name) => [name, "--disable-lib turns it off"])),
  };
}

/** Code from a caller gets nothing that the operator has not named. */
export function callerAccess(options: AccessOptions): Access {
  const operator = operatorAccess(options);
  const has = (name: string): boolean =>
    options.enabledLibs.includes(name) && !operator.withheld.has(name);
  const missing = ["subprocess", "requests"].filter((name) => !has(name));
  return {
    folders: options.allowedPaths ?? [],
    environment: has("os") ? operator.environment : {},
    argv: has("sys") ? operator.argv : [],
    withheld: new Map([
      ...missing.map((name) => [name, `the server needs --enable-lib ${name}`] as const),
      ["scriptling.runtime", "only tool files register tools and routes"],
      ...operator.withheld,
    ]),
  };
}
