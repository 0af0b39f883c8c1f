// The user's scripts, as they are kept.

import * as storage from "./storage.ts";

export interface Script {
  key: string;
  name: string;
  code: string;
}

const FOLDER = "script/";

export function load(key: string): Script | undefined {
  try {
    const { name, code } = JSON.parse(storage.read(key) ?? "");
    return typeof name === "string" && typeof code === "string" ? { key, name, code } : undefined;
  } catch {
    return undefined;
  }
}

/** From the oldest on. */
export function all(): Script[] {
  return storage.keysUnder(FOLDER).flatMap((key) => load(key) ?? []);
}

export function save({ key, name, code }: Script): boolean {
  return storage.write(key, JSON.stringify({ name, code }));
}

/** The script that has this very text, or else one that takes no other's place or name, and is not saved yet. */
export function create(wanted: string, code: string): Script {
  const others = all();
  let name = wanted;
  for (let number = 2; others.some((other) => other.name === name); number++) name = `${wanted} ${number}`;
  const key = `${FOLDER}${Date.now()}-${Math.random().toString(36).slice(2, 8)}`;
  return others.find((other) => other.code === code) ?? { key, name, code };
}
