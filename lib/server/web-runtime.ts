import { PorticoError } from "@/lib/base/errors";
import { errorResponse } from "@/lib/http/responses";
import { fromWebRequest, toWebResponse } from "@/lib/http/web-adapter";
import type { Application } from "./application";
import type { SharedRuntime } from "./shared-runtime";

/** The application as Next.js's route handlers see it. */
export function webRuntime({ services, router }: Application): SharedRuntime {
  return {
    services,
    async handle(webRequest) {
      const request = fromWebRequest(webRequest);
      const route = router.match(request.path);
      return toWebResponse(
        route
          ? await router.answer(route, request)
          : errorResponse(new PorticoError("not_found", "There is nothing at this address.")),
      );
    },
  };
}
