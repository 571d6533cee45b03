import type { Data } from "@/lib/kernel/data/data";
import { error, fromData, setOwn, type Value } from "@/lib/engine/language";
import type { HostAnswer } from "./contract";

const EXCEPTION_BY_CODE = {
  ENOENT: "FileNotFoundError",
  EEXIST: "FileExistsError",
  EISDIR: "IsADirectoryError",
  ENOTDIR: "NotADirectoryError",
  EACCES: "PermissionError",
  EPERM: "PermissionError",
  ETIMEDOUT: "TimeoutError",
  ECONNECT: "ConnectionError",
  EINVAL: "ValueError",
} as const;

/** The server's answer to a call, as a value or as the exception that Python would raise. */
export function readAnswer(data: Data): Value {
  const answer = data as HostAnswer;
  if ("value" in answer) return fromData(answer.value);
  const name = EXCEPTION_BY_CODE[answer.code as keyof typeof EXCEPTION_BY_CODE] ?? "OSError";
  const exception = error(name, answer.message);
  setOwn(exception, "errno", answer.errno);
  throw exception;
}
