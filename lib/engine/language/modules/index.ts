import type { NativeModule } from "../runtime";
import { BASE64_MODULE } from "./base64";
import { CALENDAR_MODULE } from "./calendar/native";
import { DATE_MODULE } from "./date";
import { DEFLATE_MODULE } from "./deflate";
import { HASHLIB_MODULE, HMAC_MODULE } from "./digests";
import { HTML_MODULE, PERCENT_MODULE } from "./escaping";
import { FIELDS_MODULE } from "./fields";
import { FLOATS_MODULE } from "./floats";
import { HOST_MODULE } from "./host";
import { JSON_DECODER_MODULE, JSON_MODULE } from "./json";
import { MATH_MODULE } from "./math";
import { PYTHON_MODULES } from "./python";
import { RE_MODULE } from "./re";
import { TWISTER_MODULE } from "./twister";
import { UNICODEDATA_MODULE } from "./unicode";
import { XML_READER_MODULE } from "./xml/reader";
import { ZONES_MODULE } from "./calendar/zones";
import { DECIMAL_MODULE, RATIOS_MODULE } from "./decimal";
import { OBJECTS_MODULE } from "./objects";

/** The standard modules. Only other standard modules can import one whose name starts with `_`. */
export const MODULES: readonly NativeModule[] = [
  JSON_MODULE,
  MATH_MODULE,
  DATE_MODULE,
  RE_MODULE,
  BASE64_MODULE,
  HASHLIB_MODULE,
  HMAC_MODULE,
  HTML_MODULE,
  JSON_DECODER_MODULE,
  DECIMAL_MODULE,
  UNICODEDATA_MODULE,
  ...PYTHON_MODULES,
  CALENDAR_MODULE,
  DEFLATE_MODULE,
  FIELDS_MODULE,
  FLOATS_MODULE,
  HOST_MODULE,
  OBJECTS_MODULE,
  PERCENT_MODULE,
  RATIOS_MODULE,
  TWISTER_MODULE,
  XML_READER_MODULE,
  ZONES_MODULE,
];
