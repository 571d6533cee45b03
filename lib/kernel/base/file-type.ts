import { lookup } from "mrmime";

const OFFICE = "application/vnd.openxmlformats-officedocument";

export const XLSX_TYPE = `${OFFICE}.spreadsheetml.sheet`;

/** The library leaves out vendors' types. */
const OFFICE_TYPES = new Map([
  ["xlsx", XLSX_TYPE],
  ["docx", `${OFFICE}.wordprocessingml.document`],
  ["pptx", `${OFFICE}.presentationml.presentation`],
]);

/** A file's content type, by its extension. */
export function typeOfFile(filename: string): string {
  const extension = /\.(\w+)$/.exec(filename)?.[1]?.toLowerCase() ?? "";
  const type: unknown = OFFICE_TYPES.get(extension) ?? lookup(extension);
  return typeof type === "string" ? type : "application/octet-stream";
}
