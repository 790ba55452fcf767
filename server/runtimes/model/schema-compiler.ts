import { Ajv, type ValidateFunction } from "ajv";
import addFormats from "ajv-formats";
import { Ajv2020 } from "ajv/dist/2020.js";
import type { JsonObject } from "@/lib/content";

export function compile({ $schema: draft, $async: _, ...rules }: JsonObject): ValidateFunction {
  // An instance to each schema, so that one owner's `$id` means nothing to another's.
  const ajv = new (/draft-0\d/.test(String(draft)) ? Ajv : Ajv2020)({ strict: false, logger: false });
  return addFormats(ajv).compile(rules);
}
