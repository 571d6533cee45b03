import { type ErrorCode, STATUS_BY_CODE } from "@/lib/kernel/base/errors";

/** Every reason for which a request reaches no handler. Stored counts depend on these names. */
const CODE_BY_REASON = {
  endpoint_disabled: "not_found",
  path_mismatch: "not_found",
  not_public: "not_found",
  malformed_path: "invalid_input",
  method_not_allowed: "method_not_allowed",
  unlisted_origin: "forbidden",
  no_credential: "unauthenticated",
  bad_credential: "unauthenticated",
  csrf_refused: "forbidden",
  key_not_allowed: "forbidden",
  role_not_allowed: "forbidden",
  roles_lost: "forbidden",
  missing_signature: "unauthenticated",
  wrong_signature: "unauthenticated",
  stale_signature: "unauthenticated",
  wrong_verify_token: "forbidden",
  signature_unavailable: "unavailable",
  missing_answer: "forbidden",
  altered_answer: "forbidden",
  expired_answer: "forbidden",
  other_endpoint_answer: "forbidden",
  other_site_answer: "forbidden",
  too_easy_answer: "forbidden",
  reused_answer: "forbidden",
  provider_refused: "forbidden",
  bot_check_unavailable: "unavailable",
  rate_limit: "rate_limited",
  caller_rate_limit: "rate_limited",
  challenge_rate_limit: "rate_limited",
  provider_rate_limit: "rate_limited",
  body_too_large: "too_large",
  malformed_body: "invalid_input",
  schema_mismatch: "invalid_input",
  unsupported_encoding: "unsupported_media_type",
  unknown_charset: "unsupported_media_type",
  script_inactive: "unavailable",
  overloaded: "unavailable",
} as const satisfies Record<string, ErrorCode>;

export type RefusalReason = keyof typeof CODE_BY_REASON;

/** Turns a request away. Its message is for the endpoint's page: the caller gets a fixed one. */
export class Refusal extends Error {
  override readonly name = "Refusal";

  constructor(
    readonly reason: RefusalReason,
    detail: string,
    readonly retryAfterSeconds?: number,
  ) {
    super(detail);
  }

  get code(): ErrorCode {
    return CODE_BY_REASON[this.reason];
  }

  get status(): number {
    return STATUS_BY_CODE[this.code];
  }
}
