import { declareTool } from "./declaration";

export const SIGN_DATA = declareTool({
  name: "sign_data",
  description: "Signs text or bytes with a signer connection's key. Returns the signature as text.",
  input: ({ z, anyValue }) =>
    z.strictObject({
      connection: z.string().describe("A signer connection."),
      data: anyValue.describe("Bytes, or text, which is signed as UTF-8."),
      encoding: z.enum(["hex", "base64", "base64url"]).default("hex"),
    }),
  writes: false,
  connection: "signer",
  script: {
    header: 'platform.sign(connection, data, encoding="hex")',
    help: 'Signs text or bytes with the connection\'s key. Gives the signature in "hex", "base64" or "base64url".',
  },
});

export const SIGN_JWT = declareTool({
  name: "sign_jwt",
  description: "Signs claims with a signer connection's key, and adds none. Returns the JWT.",
  input: ({ z, dict }) =>
    z.strictObject({
      connection: z.string().describe("A signer connection."),
      claims: dict,
      headers: dict.optional().describe("More fields for the token's header, such as kid."),
    }),
  writes: false,
  connection: "signer",
  script: {
    header: "platform.jwt(connection, claims, headers=None)",
    help: "Gives a JWT with exactly these claims, signed with the connection's key.",
  },
});
