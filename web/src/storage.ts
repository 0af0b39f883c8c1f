// What outlasts a reload. Each thing has a key of its own, so that two tabs never write over each other's work.
// The keys and their shapes are a promise: see `docs/playground.md`.

const PREFIX = "dice.";

/** Whatever the browser has refused to keep. */
const unsaved = new Map<string, string>();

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
    return true;
  } catch {
    unsaved.set(key, value);
    return false;
  }
}

export function remove(key: string): void {
  unsaved.delete(key);
  stored()?.removeItem(PREFIX + key);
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
}

addEventListener("beforeunload", (event) => {
  if ([...unsaved.keys()].some((key) => key.includes("/"))) event.preventDefault();
});
