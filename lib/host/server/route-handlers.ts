// `portico serve` answers these routes before Next.js sees them. They serve under plain Next.js.
import { handleShared as handle } from "./shared-runtime";

export {
  handle as GET,
  handle as HEAD,
  handle as POST,
  handle as PUT,
  handle as PATCH,
  handle as DELETE,
  handle as OPTIONS,
};
