import { Refusal } from "@/lib/scripts/activity/refusal";
import type { Clock } from "@/lib/kernel/base/clock";
import type { BotCheck } from "@/lib/triggers/endpoints/botcheck/bot-check";
import type { HttpResponse, Route } from "@/lib/kernel/http/records";
import { jsonResponse } from "@/lib/kernel/http/responses";
import type { FrontDoor, Visit } from "./front-door";

/** `GET /botcheck/challenge?endpoint=<name>`, under that endpoint's own CORS rules. */
export function challengeRoute(door: FrontDoor, botCheck: BotCheck, clock: Clock): Route {
  async function serve({ endpoint: { binding, limits } }: Visit): Promise<HttpResponse> {
    if (binding.auth_mode !== "public") {
      throw new Refusal("not_public", "A challenge was asked for, and the endpoint is not public.");
    }
    limits.spendChallenge(binding, clock.now());
    return jsonResponse(200, await botCheck.challenge(binding.endpoint));
  }

  return {
    path: "/botcheck/challenge",
    handle(request) {
      const name = new URLSearchParams(request.query).get("endpoint") ?? "";
      return door.answer(request, name, { methods: ["GET", "HEAD"], serve });
    },
  };
}
