import { z } from "zod";

/** A script that still runs with roles that its author has lost, or whose author is gone. */
export const orphanedScript = z.object({
  id: z.string(),
  name: z.string(),
  project: z.string(),
  author_id: z.string().describe("Who saved its current version"),
  author_email: z.string(),
  roles: z.array(z.string()).describe("The roles that it runs with"),
  reason: z.string().describe("What has happened to its author"),
});

export type OrphanedScript = z.infer<typeof orphanedScript>;
