import { Refusal } from "@/lib/scripts/activity/refusal";
import type { BindingFields } from "./binding";
import { PathTemplate } from "./path-template";
import { RouteSchemas } from "./route-schemas";
import { HANDLER, routeName, type RouteSettings } from "./route-settings";
import { checkMethod, matchPath, type PathParameters, tryPath, wrongMethod } from "./stages/route";

/** One of a binding's routes, or the whole of a binding that has `methods` and `path`. */
export interface Route {
  /** Such as `GET /{id}`. A binding without `routes` has no names. */
  name: string | undefined;
  function: string;
  template: PathTemplate;
  /** With HEAD wherever GET is. */
  methods: readonly string[];
  allowedRoles: readonly string[] | undefined;
  schemas: RouteSchemas | undefined;
}

export interface Routed {
  route: Route;
  parameters: PathParameters;
}

type Routing = Pick<BindingFields, "routes" | "methods" | "path" | "signature">;

/** Meta's handshake is a GET, whichever methods the handler takes. */
function answeredMethods(methods: readonly string[], { signature }: Routing): string[] {
  const named = signature?.scheme === "meta" ? [...methods, "GET"] : methods;
  return [...new Set(named.flatMap((name) => (name === "GET" ? [name, "HEAD"] : name)))];
}

function toRoute(settings: RouteSettings, binding: Routing): Route {
  return {
    name: routeName(settings),
    function: settings.function,
    template: new PathTemplate(settings.path),
    methods: answeredMethods([settings.method], binding),
    allowedRoles: settings.allowed_roles?.length ? settings.allowed_roles : undefined,
    schemas: RouteSchemas.of(settings),
  };
}

/**
 * Of two routes that fit one request, one has all the other's literal segments: any other pair was
 * refused as ambiguous. So the first to fit wins, and a HEAD route comes before its GET.
 */
function byPrecedence(one: Route, other: Route): number {
  return (
    one.template.parameters.length - other.template.parameters.length ||
    one.methods.length - other.methods.length
  );
}

/** Finds which function of a binding answers a request. `rest` is the path under its name. */
export class Router {
  readonly routes: readonly Route[];
  /** A binding without `routes` refuses a method before it looks at the path. */
  readonly only: Route | undefined;

  constructor(binding: Routing) {
    if (binding.routes) {
      this.routes = binding.routes.map((each) => toRoute(each, binding)).sort(byPrecedence);
      return;
    }
    this.only = {
      name: undefined,
      function: HANDLER,
      template: new PathTemplate(binding.path),
      methods: answeredMethods(binding.methods, binding),
      allowedRoles: undefined,
      schemas: undefined,
    };
    this.routes = [this.only];
  }

  /** Throws a `Refusal` when nothing answers it. */
  find(method: string, rest: string): Routed {
    const { only } = this;
    if (only) {
      checkMethod(only.methods, method);
      return { route: only, parameters: matchPath(only.template, rest) };
    }
    for (const route of this.routes) {
      const parameters = route.methods.includes(method) && tryPath(route.template, rest);
      if (parameters) return { route, parameters };
    }
    throw wrongMethod(this.methodsAt(rest), method);
  }

  /** For `Allow` and preflights. Throws a `Refusal` when no route has this path. */
  methodsAt(rest: string): readonly string[] {
    if (this.only) return this.only.methods;
    const fitting = this.routes.filter(({ template }) => tryPath(template, rest));
    if (fitting.length === 0) throw new Refusal("path_mismatch", "The path fits no route.");
    return [...new Set(fitting.flatMap(({ methods }) => methods))];
  }
}
