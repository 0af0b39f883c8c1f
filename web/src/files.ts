// The files that scripts can read: the examples' own, the user's data and the user's scripts.

import { built } from "./built.ts";
import { fromBase64 } from "./bytes.ts";
import { assistant } from "./core.ts";
import * as data from "./data.ts";
import { folded, isSamePath, nameOf } from "./paths.ts";
import type { Files, Requests } from "./protocol.ts";
import * as scripts from "./scripts.ts";

/** The core's own limit for a text. */
const MOST_BYTES = 100_000_000;

export const shipped: [string, Blob][] = Object.entries(built.data).map(([path, bytes]) => [
  path,
  new Blob([fromBase64(bytes)]),
]);

export function readable(): Files {
  const own = data.all();
  const others = shipped.filter(([path]) => !own.some(([other]) => isSamePath(path, other)));
  return [...others, ...own, ...scripts.asFiles()];
}

export function mentions(code: string, path: string): boolean {
  return folded(code).includes(folded(nameOf(path)));
}

/** The examples' data files that a text mentions. */
export function examplesIn(code: string): string[] {
  return shipped.map(([path]) => path).filter((path) => !path.endsWith(".dice") && mentions(code, path));
}

/** The user's files that are for this script, or else the examples' files that it mentions. */
export function argsOf({ args, code }: scripts.Script): string[] {
  const [paths, examples] = [data.all().map(([path]) => path), examplesIn(code)];
  const own = paths.filter((path) => args?.includes(path) ?? (examples.length === 0 || mentions(code, path)));
  return own.length > 0 ? own : examples;
}

/** A copy that stays as it is when the file changes, or why there is none. */
export async function copyOf(path: string, file: Blob, most: number = MOST_BYTES): Promise<Blob | string> {
  if (file.size > most) return `${path} is larger than ${most / 1e6} MB.`;
  return file.arrayBuffer().then(
    (bytes) => new Blob([bytes]),
    () => `${path} cannot be read.`,
  );
}

/** A script's text, decoded as the command would. */
export function textOf(path: string, content: Blob): Promise<Requests["decode"][1]> {
  return assistant.ask("decode", { path }, { files: [[path, content]] });
}

async function filesUnder(entry: FileSystemEntry): Promise<[string, File][]> {
  if (entry.isFile) {
    const file = await new Promise<File>((resolve, reject) => (entry as FileSystemFileEntry).file(resolve, reject));
    return [[entry.fullPath.slice(1), file]];
  }
  const [reader, found] = [(entry as FileSystemDirectoryEntry).createReader(), [] as [string, File][]];
  // A reader gives a folder's entries some at a time.
  for (;;) {
    const entries = await new Promise<FileSystemEntry[]>((resolve, reject) => reader.readEntries(resolve, reject));
    if (entries.length === 0) return found;
    found.push(...(await Promise.all(entries.map(filesUnder))).flat());
  }
}

/** Each dropped file with its path, folders included. */
export async function dropped({ items }: DataTransfer): Promise<[string, File][]> {
  const each = [...items].map((item): Promise<[string, File][]> | [string, File][] => {
    const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
    if (entry?.isDirectory) return filesUnder(entry);
    return file ? [[file.name, file]] : [];
  });
  return (await Promise.all(each)).flat();
}
