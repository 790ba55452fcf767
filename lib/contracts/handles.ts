/** What a file or a command calls an agent, a provider or an MCP server, since ids differ between installations. */
import { z } from "zod";

export const handlePattern = {
  regex: /^[A-Za-z0-9][\w-]*$/,
  message: "Must be letters, digits, hyphens and underscores, such as support-bot",
};

export const handle = z
  .string()
  .trim()
  .toLowerCase()
  .max(64)
  .regex(handlePattern.regex, handlePattern.message);

/** For what is being created. Left out, it is made from the name. One that is taken gets a number. */
export const wishedHandle = { handle: handle.optional() };
