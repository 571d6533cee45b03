import { PorticoError } from "@/lib/kernel/base/errors";
import { errorResponse } from "@/lib/kernel/http/responses";
import type { Router } from "@/lib/kernel/http/router";
import { fromWebRequest, toWebResponse } from "@/lib/kernel/http/web-adapter";
import type { WebHandler } from "./shared-runtime";

/** The routes as Next.js's route handlers call them. */
export function webRuntime(router: Router): WebHandler {
  return async (webRequest) => {
    const request = fromWebRequest(webRequest);
    const route = router.match(request.path);
    return toWebResponse(
      route
        ? await router.answer(route, request)
        : errorResponse(new PorticoError("not_found", "There is nothing at this address.")),
    );
  };
}
