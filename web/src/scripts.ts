// The user's scripts, as they are kept.

import { isSamePath } from "./paths.ts";
import type { Files } from "./protocol.ts";
import * as storage from "./storage.ts";

export interface Script {
  key: string;
  name: string;
  code: string;
  /** If it is kept from run to run. */
  seed?: string | undefined;
  /** The data files that it gets as `args`, if the user has chosen. */
  args?: string[] | undefined;
}

const FOLDER = "script/";

export function load(key: string): Script | undefined {
  try {
    const fields = JSON.parse(storage.read(key) ?? "");
    return typeof fields.name === "string" && typeof fields.code === "string" ? { ...fields, key } : undefined;
  } catch {
    return undefined;
  }
}

/** From the oldest on. */
export function all(): Script[] {
  return storage.keysUnder(FOLDER).flatMap((key) => load(key) ?? []);
}

export function save({ key, ...fields }: Script): boolean {
  return storage.write(key, JSON.stringify(fields));
}

export const fileName = (name: string): string => name.replace(/(\.dice)?$/i, ".dice");

/** As `use` finds them. */
export function asFiles(): Files {
  return all().map(({ name, code }) => [fileName(name), code]);
}

/** A name that no script has but the one under `key`. */
export function freeName(wanted: string, key?: string): string {
  const taken = all().flatMap((other) => (other.key === key ? [] : fileName(other.name)));
  let name = wanted;
  for (let number = 2; taken.some((other) => isSamePath(other, fileName(name))); number++) name = `${wanted} ${number}`;
  return name;
}

/** One that takes no other's place or name, and is not saved yet. */
export function create({ name, code, ...rest }: Omit<Script, "key">): Script {
  const key = `${FOLDER}${Date.now()}-${Math.random().toString(36).slice(2, 8)}`;
  return { ...rest, key, name: freeName(name), code: code.replace(/\r\n?/g, "\n") };
}
