import type { ConfigCache, Revisions } from "@/lib/kernel/db/revisions";
import type { Binding } from "./binding";
import type { BindingStore } from "./binding-store";
import { Router } from "./router";
import { EndpointLimits } from "./stages/limits";

/** A binding, with what would otherwise be worked out again for each request. */
export interface Endpoint {
  binding: Binding;
  router: Router;
  limits: EndpointLimits;
}

/** Finds an endpoint by name, from caches: await `revisions.fresh()` first. */
export class EndpointDirectory {
  private readonly names: ConfigCache<Set<string>>;
  private readonly endpoints: ConfigCache<Endpoint | null>;
  /** By script, and apart from the caches: saving a binding does not refill its buckets. */
  private readonly limits = new Map<string, EndpointLimits>();
  private readonly lastLoaded = new Map<string, Binding>();

  constructor(bindings: BindingStore, revisions: Revisions) {
    this.names = revisions.cache(["endpoints"], () => this.loadNames(bindings), 1);
    this.endpoints = revisions.cache(["endpoints"], async (name) => {
      const binding = await bindings.named(name);
      return binding && this.prepare(binding);
    });
  }

  /** Names that do not exist cost no query, and push no endpoint out of the cache. */
  async find(name: string): Promise<Endpoint | null> {
    return (await this.names.get("all")).has(name) ? this.endpoints.get(name) : null;
  }

  /** What `find` would give, if that is at hand. */
  loaded(name: string): Endpoint | null | undefined {
    return this.endpoints.loaded(name);
  }

  /** The binding as this replica last read it. It may be stale, so it must admit nobody. */
  lastKnown(name: string): Binding | undefined {
    return this.lastLoaded.get(name);
  }

  private async loadNames(bindings: BindingStore): Promise<Set<string>> {
    const names = new Set(await bindings.names());
    for (const name of this.lastLoaded.keys()) if (!names.has(name)) this.lastLoaded.delete(name);
    return names;
  }

  private prepare(binding: Binding): Endpoint {
    this.lastLoaded.set(binding.endpoint, binding);
    const limits = this.limits.get(binding.scriptId) ?? new EndpointLimits();
    this.limits.set(binding.scriptId, limits);
    return { binding, router: new Router(binding), limits };
  }
}
