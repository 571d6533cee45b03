import type { SignInErrorCode } from "@/lib/access/identity/sign-in-errors";

/** next-auth puts a thrown error's message in the address, so here the message is the code. */
export class SignInRefusal extends Error {
  constructor(readonly code: SignInErrorCode) {
    super(code);
  }
}
