// What outlasts a reload. Each thing has a key of its own, and a tab writes only what its own user has changed.
// The keys and their shapes are a promise: see `docs/playground.md`.

import { pin } from "./banner.ts";

const PREFIX = "dice.";

/** Whatever the browser has refused to keep. */
const unsaved = new Map<string, string>();
/** On show while there is any. */
let warning: HTMLElement | undefined;

function warnIfUnsaved(): void {
  if (unsaved.size > 0) {
    warning ??= pin("This browser will not keep your work. Before you leave, save it as a file or copy a link.");
  } else {
    warning?.remove();
    warning = undefined;
  }
}

function stored(): Storage | undefined {
  try {
    return localStorage;
  } catch {
    return undefined;
  }
}

export function read(key: string): string | undefined {
  return unsaved.get(key) ?? stored()?.getItem(PREFIX + key) ?? undefined;
}

/** Says whether it will outlast the page. */
export function write(key: string, value: string): boolean {
  try {
    localStorage.setItem(PREFIX + key, value);
    unsaved.delete(key);
  } catch {
    unsaved.set(key, value);
  }
  warnIfUnsaved();
  return !unsaved.has(key);
}

export function remove(key: string): void {
  unsaved.delete(key);
  stored()?.removeItem(PREFIX + key);
  // There may be room now.
  for (const [other, value] of [...unsaved]) write(other, value);
  warnIfUnsaved();
}

export function keysUnder(folder: string): string[] {
  const own = Object.keys(stored() ?? {}).filter((key) => key.startsWith(PREFIX));
  const keys = new Set([...own.map((key) => key.slice(PREFIX.length)), ...unsaved.keys()]);
  return [...keys].filter((key) => key.startsWith(folder)).sort();
}

/** Tells of what another tab writes. */
export function watch(changed: (key: string) => void): void {
  addEventListener("storage", ({ key }) => {
    if (key?.startsWith(PREFIX)) changed(key.slice(PREFIX.length));
  });
  // A page that the Back button revives has heard nothing meanwhile.
  addEventListener("pageshow", ({ persisted }) => persisted && keysUnder("").map(changed));
}

addEventListener("beforeunload", (event) => {
  if ([...unsaved.keys()].some((key) => key.includes("/"))) event.preventDefault();
});
