/** What the modules for XML, compression and Unicode do with input that was made to hurt. */
import { deflateRawSync, deflateSync, gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { Bytes } from "../runtime";
import { runScript } from "../testing/run-script";

const MEBIBYTE = 2 ** 20;
const zeros = Buffer.alloc(64 * MEBIBYTE);
const predeclared = {
  ZLIB: new Bytes(deflateSync(zeros)),
  GZIP: new Bytes(gzipSync(zeros)),
  RAW: new Bytes(deflateRawSync(zeros)),
};

const PRELUDE = `
import binascii, gzip, io, struct, unicodedata, zipfile, zlib
import xml.etree.ElementTree as ET
def zip_bomb(claimed_size):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        archive.writestr("a", RAW)
        info = archive.getinfo("a")
        info.compress_type, info.file_size = zipfile.ZIP_DEFLATED, claimed_size
    return zipfile.ZipFile(out)
def fed(start, piece):
    parser = ET.XMLParser()
    parser.feed(start)
    while True:
        parser.feed(piece)
`;

/** The statement is inside a handler for everything, which must not see a limit. */
function run(statement: string, options = {}) {
  const source = `${PRELUDE}try:\n    ${statement}\nexcept BaseException as error:\n    print(repr(error))`;
  return runScript(source, { dialect: "python", predeclared, ...options });
}

const small = { limits: { memoryBytes: 4 * MEBIBYTE } };
const lines = (text: string) => text.trim().split(/\n */);

describe("the memory limit stops", () => {
  test.each(
    lines(String.raw`
      zlib.decompress(ZLIB)
      gzip.decompress(GZIP)
      gzip.open(io.BytesIO(GZIP), "rt").readline()
      zip_bomb(2**26).read("a")
      [zlib.compressobj() for _ in range(100)]
      struct.pack("99999999999x")
      struct.pack("99999999999s", b"")
      ET.fromstring("<a>" * 10**5)
      ET.fromstring(f'<a xmlns="{"u" * 10**5}">' + "<b/>" * 4000 + "</a>")
      fed("<a>", "x" * 10**5)
      fed("<a><!--", "x" * 10**5)
      fed("<a b='", "x" * 10**5)
      ET.indent(ET.fromstring("<a>" * 3000 + "</a>" * 3000), " " * 100)
      e = ET.Element("a"); e.text = "x" * 10**5; r = ET.Element("r"); r.extend([e] * 1000); ET.tostring(r)
      unicodedata.normalize("NFKD", "\ufdfa" * 10**6)
    `),
  )("%s", (statement) => {
    const { error, output } = run(statement, small);
    expect(error?.kind ?? output).toBe("memory");
  });
});

describe("the time limit stops", () => {
  test.each(
    lines(String.raw`
      gzip.open(io.BytesIO(GZIP * 200)).seek(0, 2)
      z = zip_bomb(2**26); [z.open("a").seek(2**25) for _ in range(999)]
      e = ET.Element("a"); e.append(e); e.find(".//b")
      ET.fromstring("<a>" * 200 + "</a>" * 200).find(".//a" + "//a" * 9 + "/b")
    `),
  )("%s", (statement) => {
    const { error, output } = run(statement, { limits: { timeMs: 300 } });
    expect(error?.kind ?? output).toBe("timeout");
  });
});

describe("other tasks get their turn during", () => {
  test.each(
    lines(String.raw`
      zlib.compress(bytes(2**20))
      zlib.decompressobj().decompress(ZLIB, 2**21)
      zlib.crc32(bytes(2**21))
      struct.unpack("20000B", bytes(20000))
      ET.fromstring("<a>" + "x" * 2**20 + "</a>")
      unicodedata.normalize("NFD", "é" * 10**5)
    `),
  )("%s", (statement) => {
    const { error, output, pauses } = run(statement, { sliceMs: 0 });
    expect(error?.traceback ?? output).toBe("");
    expect(pauses - run("pass", { sliceMs: 0 }).pauses).toBeGreaterThan(10);
  });
});

test.each([
  "zlib.decompressobj().decompress(ZLIB, 3)",
  "gzip.open(io.BytesIO(GZIP)).read(3)",
  'zip_bomb(2**26).open("a").read(3)',
])("the start of a bomb can be read in little memory: %s", (expression) => {
  expect(run(`print(${expression})`, small).output).toBe("b'\\x00\\x00\\x00'\n");
});

test("a zip member gives no more than the size that it claims", () => {
  expect(run('zip_bomb(10).read("a")', small).output).toContain("Bad CRC-32");
});

test.each([
  '<!DOCTYPE a [<!ENTITY x "ha"><!ENTITY y "&x;&x;">]><a>&y;</a>',
  '<!DOCTYPE a [<!ENTITY x SYSTEM "notes.txt">]><a>&x;</a>',
  '<!DOCTYPE a [<!ENTITY % x SYSTEM "more.dtd">%x;]><a/>',
  '<!DOCTYPE a [<!ATTLIST a currency CDATA "EUR">]><a/>',
])("XML that defines things is refused: %s", (document) => {
  expect(run(`ET.fromstring('${document}')`).output).toMatch(
    /^ParseError\('a DTD may not define entities or default attributes: line 1/,
  );
});

test("a run of marks that could not be sorted in time is refused", () => {
  expect(run('unicodedata.normalize("NFC", "a" + "\\u0301\\u0323" * 10**6)').output).toContain(
    "combining characters in a row",
  );
});

test.each(['ET.parse("a.xml")', 'gzip.open("a.gz")', 'zipfile.ZipFile("a.zip")'])(
  "%s says to pass a file object",
  (statement) => expect(run(statement).output).toMatch(/^FileNotFoundError.*io\.BytesIO/),
);
