// From a berth.yaml on disk to what the API takes, or to its mistakes with their lines.
import { readFile, realpath, stat } from "node:fs/promises";
import { basename, dirname, isAbsolute, relative, resolve, sep } from "node:path";
import { getBOMEncoding, TextDecoder } from "@exodus/bytes/encoding.js";
import type { z } from "zod";
import { authoredFile, workspaceFile, type WorkspaceFile } from "@/lib/contracts/workspace-file";
import { isJsonObject } from "@/lib/json";
import {
  BerthError,
  describeError,
  fieldName,
  invalid,
  OperatorError,
  parse,
  type FieldProblem,
} from "../../core/errors";
import { didYouMean, unknownFields } from "../../core/spelling";
import { maxBytes, readYaml, YamlMistake } from "./read-yaml";

async function readBounded(path: string): Promise<Buffer> {
  const found = await stat(path);
  if (found.isDirectory()) throw new Error("it is a folder");
  if (found.size > maxBytes) throw new Error(`it is larger than ${maxBytes / 2 ** 20} MiB`);
  return readFile(path);
}

function toText(bytes: Buffer): string {
  try {
    return new TextDecoder(getBOMEncoding(bytes) ?? "utf-8", { fatal: true })
      .decode(bytes)
      .replace(/\r\n?/g, "\n");
  } catch {
    throw new Error("it is not UTF-8. Save it as that");
  }
}

/** Whoever can edit a berth.yaml must not get the secrets of the machine that applies it. */
async function readIncluded<Content>(
  folder: string,
  given: string,
  field: string,
  convert: (bytes: Buffer) => Content,
) {
  const isOutside = (path: string) =>
    isAbsolute(path) || path.split(sep).some((part) => part.startsWith("."));
  try {
    const path = resolve(folder, given.replaceAll("\\", "/"));
    if (isOutside(relative(folder, path)) || isOutside(relative(folder, await realpath(path))))
      throw new Error("it is outside this file's folder, or hidden");
    return convert(await readBounded(path));
  } catch (error) {
    throw invalid(field, `Cannot read ${given}: ${reasonOf(error)}`);
  }
}

const reasonOf = (error: unknown) =>
  (error as NodeJS.ErrnoException).code === "ENOENT" ? "there is no such file" : describeError(error);

/** Puts the content of each file that is named in the place of its name. */
async function include({ agents }: z.output<typeof authoredFile>, folder: string): Promise<void> {
  for (const [handle, { runtime, cases }] of Object.entries(agents)) {
    if (runtime.kind === "model" && typeof runtime.instructions === "object") {
      const field = `agents.${handle}.runtime.instructions.file`;
      runtime.instructions = await readIncluded(folder, runtime.instructions.file, field, toText);
    }
    for (const [index, each] of cases.entries()) {
      const messages = [each, ...(each.conversation ?? [])];
      for (const file of messages.flatMap((said) => (typeof said === "string" ? [] : (said.files ?? [])))) {
        if (!file.file) continue;
        const field = `agents.${handle}.cases[${index}].files`;
        file.base64 = await readIncluded(folder, file.file, field, (bytes) => bytes.toString("base64"));
        file.name ??= basename(file.file.replaceAll("\\", "/"));
        delete file.file;
      }
    }
  }
}

export interface ReadFile {
  file: WorkspaceFile;
  /** For the mistakes that only the server can find. */
  refuse(problems: FieldProblem[]): OperatorError;
}

export async function readWorkspaceFile(path: string): Promise<ReadFile> {
  let read: ReturnType<typeof readYaml>;
  try {
    read = readYaml(toText(await readBounded(path)), authoredFile);
  } catch (error) {
    if (error instanceof YamlMistake) throw new OperatorError(`${path}:${error.line}: ${error.message}.`);
    throw new OperatorError(`Cannot read ${path}: ${reasonOf(error)}.`);
  }
  const { value, lines } = read;
  if (!isJsonObject(value))
    throw new OperatorError(`${path}:1: Must be a map with agents, providers or mcpServers.`);

  /** A field that is missing has the line of what lacks it. */
  const lineOf = (field: string): number =>
    lines.get(field) ??
    (field ? lineOf(field.replace(/(\.?[^.[]*|\[\d+\])$/, "").slice(0, field.length - 1)) : 1);
  const refuse = (problems: FieldProblem[]) =>
    new OperatorError(
      problems
        .slice(0, 20)
        .map(
          ({ field, message }) => `${path}:${lineOf(field)}: ${field}: ${message.replace(/[^.?]$/, "$&.")}`,
        )
        .join("\n       "),
    );

  // These come alone, since a misspelt field is also a missing one.
  const unknown = [...unknownFields([authoredFile], value)].map(({ path, nearest }) => ({
    field: fieldName(path),
    message: `Is not a field here.${didYouMean(nearest)}`,
  }));
  if (unknown.length > 0) throw refuse(unknown);
  try {
    const authored = parse(authoredFile, value);
    await include(authored, await realpath(dirname(path)));
    return { file: parse(workspaceFile, authored), refuse };
  } catch (error) {
    throw error instanceof BerthError ? refuse(error.fields) : error;
  }
}
