import { z } from "zod";

/** Text on one line, which PostgreSQL can store. */
export function plainText(maxLength: number): z.ZodString {
  return z
    .string()
    .trim()
    .max(maxLength)
    .regex(/^[^\p{Cc}\p{Cs}]*$/u, "Must be one line, with no control characters");
}

/** Looser than `z.email()`, since `admin@localhost` is a fine name for an account. */
export const emailField = plainText(254)
  .toLowerCase()
  .regex(/^[^\s@]+@[^\s@]+$/, "Must be an email address, such as ada@example.com");

export const passwordField = z
  .string()
  .min(8, "Must have at least 8 characters")
  .max(1024, "Must have at most 1,024 characters");

export const roleField = plainText(128).min(1, "A role needs a name");

export const rolesField = z
  .array(roleField)
  .max(200)
  .overwrite((roles) => [...new Set(roles)]);

export const patternsField = z
  .array(plainText(200).regex(/^\S+$/, "Must be one name or pattern, with no spaces"))
  .max(1000);

/** A row's id in a path. */
export const idField = plainText(100);
