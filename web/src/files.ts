// The files that scripts can read: the examples' own, and those that the user has brought.

import { built } from "./built.ts";
import { fromBase64 } from "./bytes.ts";
import { assistant } from "./core.ts";
import { announce, button, byId, make, sentence } from "./dom.ts";
import type { Files } from "./protocol.ts";

/** The core's own limit for a text. */
const MOST_BYTES = 100_000_000;

export const shipped: Files = new Map(Object.entries(built.data).map(([path, bytes]) => [path, fromBase64(bytes)]));
const brought: Files = new Map();

/** As a run wants them. Its `args` are the user's files, or else the examples' files that its text mentions. */
export function readable(code: string): { files: Files; given: string[] } {
  const mentioned = [...shipped.keys()].filter(
    (path) => !path.endsWith(".dice") && code.includes(path.replace(/.*\//, "")),
  );
  return { files: new Map([...shipped, ...brought]), given: brought.size > 0 ? [...brought.keys()] : mentioned };
}

export function broughtNames(): string[] {
  return [...brought.keys()];
}

export async function bytesOf(file: File, most: number = MOST_BYTES): Promise<Uint8Array | undefined> {
  const bytes = file.size > most ? undefined : await file.arrayBuffer().catch(() => undefined);
  if (!bytes) announce(`${file.name} ${file.size > most ? `is larger than ${most / 1e6} MB` : "cannot be read"}.`);
  return bytes && new Uint8Array(bytes);
}

/** A script's text, decoded as the command would. */
export async function textOf(path: string, bytes: Uint8Array): Promise<string | undefined> {
  const decoded = await assistant.ask("decode", { path }, { files: new Map([[path, bytes]]) });
  if ("error" in decoded) announce(`${sentence(decoded.error)}.`);
  return "code" in decoded ? decoded.code : undefined;
}

export function bring(name: string, bytes: Uint8Array): void {
  brought.set(name, bytes);
  list();
}

function list(): void {
  const chip = (name: string): HTMLElement => {
    const forget = (): void => {
      brought.delete(name);
      list();
    };
    return make(
      "li",
      {},
      make("code", {}, name),
      Object.assign(button("×", forget, "quiet"), { ariaLabel: `Remove ${name}` }),
    );
  };
  byId("data", HTMLElement).replaceChildren(...broughtNames().map(chip));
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
