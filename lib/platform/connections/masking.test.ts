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

test.each(["X", "admin", "password", "Administrator", "api_token", "1234", "hunter2", "12345678"])(
  "the password %s rewrites no ordinary word or number, and its header is masked",
  (password) => {
    const basic = new SecretMask([password], { username: "user" });
    const data = {
      next: "tax",
      X: ["x", "admin", "administrator", "user:administrators", "Your password has expired"],
      api_token: [1234, 9123456789, "hunter25", btoa("the admin's password, or X")],
    };
    expect(basic.data(data)).toEqual(data);
    expect(basic.text(JSON.stringify(data))).toBe(JSON.stringify(data));
    const header = `Basic ${btoa(`user:${password}`)}`;
    expect(basic.text(header)).toBe("Basic [secret]");
    expect(basic.text(encodeURIComponent(header))).toBe("Basic%20[secret]");
    expect(basic.data({ password })).toEqual({ password: "[secret]" });
  },
);

test.each(["hunter2", "xkqjzvbwmpfd", "aBcDeFgH", "correct-horse", "48151623"])(
  "the real password %s is masked in a sentence",
  (password) => {
    const text = `No such key: ${password}. See ?q=a%20${password}`;
    expect(new SecretMask([password]).text(text)).toBe(
      "No such key: [secret]. See ?q=a%20[secret]",
    );
  },
);

test("a word is masked where it was sent as the credential", () => {
  const query = new SecretMask(["demo"], { name: "key" });
  expect(query.text("/demo?key=demo&monkey=demo")).toBe("/demo?key=[secret]&monkey=demo");
  const bearer = new SecretMask(["demo"], { prefix: "Bearer " });
  expect(bearer.text("A demo of Bearer demo")).toBe("A demo of Bearer [secret]");
});
