import { expect, test } from "vitest";
import { SecretMask } from "./masking";

const secret = 's3cr3t/é "value"&more';
const mask = new SecretMask([secret]);

test.each([
  secret,
  encodeURIComponent(secret),
  new URLSearchParams({ "": secret }).toString().slice(1),
  's3cr3t\\/\\u00e9 \\"value\\"\\u0026more',
  "s3cr3t&#x2F;é &quot;value&quot;&amp;more",
  Buffer.from(secret).toString("base64"),
])("%s is masked", (spelling) => {
  expect(mask.text(`<${spelling}>`)).toBe("<[secret]>");
});

test.each(["", "a", "ab"])("base64 is masked after the prefix %j", (prefix) => {
  expect(mask.text(Buffer.from(`${prefix}${secret}!`).toString("base64"))).toContain("[secret]");
});

test("bytes, keys and numbers are masked, and the rest is left alone", () => {
  const bytes = Buffer.concat([Buffer.from([255]), Buffer.from(secret)]);
  expect(mask.bytes(bytes)).toEqual(Buffer.from("\xff[secret]", "latin1"));
  expect(new SecretMask(["48151623"]).data({ a48151623: [48151623, 7, null] })).toEqual({
    "a[secret]": ["[secret]", 7, null],
  });
});

test("a very long secret is masked whole", () => {
  const long = Array.from({ length: 9000 }, (_, index) => index).join("-");
  expect(new SecretMask([long]).text(`"${long}" stays`)).toBe('"[secret]" stays');
});
