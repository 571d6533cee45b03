import { expect, test } from "vitest";
import { splitDump } from "./split-dump";

const FUNCTION = `-- Name: it's; Type: FUNCTION
CREATE FUNCTION f() RETURNS void LANGUAGE sql AS $_$
INSERT INTO log VALUES\n\t('$$'),\n\t(2);
$_$;
`;
const HEAD = `INSERT INTO public."o'clock" OVERRIDING SYSTEM VALUE VALUES`;
const ROWS = ["\n\t(1, 'it''s\nINSERT INTO x')", "\n\t(2, 'a,\n\t(b -- $$')", "\n\t(3, '\\')"];
const DUMP = `${FUNCTION}${HEAD}${ROWS.join()};\nINSERT INTO t DEFAULT VALUES;\n`;

test("a dump is cut between statements and rows, and never inside a value or a function", () => {
  expect([...splitDump(DUMP, 1)]).toEqual([
    FUNCTION,
    HEAD + ROWS[0],
    HEAD + ROWS[1],
    `${HEAD}${ROWS[2]};\n`,
    "INSERT INTO t DEFAULT VALUES;\n",
  ]);
});

test("a short dump stays whole", () => {
  expect([...splitDump(DUMP)]).toEqual([DUMP]);
});
