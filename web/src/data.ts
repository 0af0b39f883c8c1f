// The data files that the user has brought. They are too large for `storage.ts`, and are kept in IndexedDB.

import { pin } from "./banner.ts";
import { isSamePath } from "./paths.ts";
import * as storage from "./storage.ts";

const STORE = "files";
/** Written only so that other tabs hear of a change. */
const SIGNAL = "data";

/** As they were last read, and what the browser has refused to keep. */
let kept = new Map<string, Blob>();
const unsaved = new Map<string, { content: Blob; warning: HTMLElement }>();

const database = new Promise<IDBDatabase>((resolve, reject) => {
  const request = indexedDB.open("dice", 1);
  request.onupgradeneeded = (): unknown => request.result.createObjectStore(STORE);
  [request.onsuccess, request.onerror] = [(): void => resolve(request.result), reject];
});

/** Makes a change, and reads all the files again. Says whether the browser let it. */
async function transact(change?: (store: IDBObjectStore) => unknown): Promise<boolean> {
  try {
    const transaction = (await database).transaction(STORE, change ? "readwrite" : "readonly");
    const store = transaction.objectStore(STORE);
    change?.(store);
    const [paths, contents] = [store.getAllKeys(), store.getAll()];
    await new Promise((resolve, reject) => Object.assign(transaction, { oncomplete: resolve, onabort: reject }));
    kept = new Map(paths.result.map((path, index) => [String(path), contents.result[index]]));
    if (change) storage.write(SIGNAL, String(Math.random()));
    return true;
  } catch {
    return false;
  }
}

export const ready: Promise<unknown> = transact();

export function all(): [string, Blob][] {
  return [...kept, ...Array.from(unsaved, ([path, { content }]): [string, Blob] => [path, content])];
}

export async function remove(path: string): Promise<void> {
  unsaved.get(path)?.warning.remove();
  if (!unsaved.delete(path)) await transact((store) => store.delete(path));
}

/** Takes the place of a file with the same path. */
export async function add(path: string, content: Blob): Promise<void> {
  for (const [other] of all()) if (isSamePath(other, path)) await remove(other);
  if (await transact((store) => store.put(content, path))) return;
  unsaved.set(path, { content, warning: pin(`This browser will not keep ${path}. After a reload, bring it again.`) });
}

/** Tells of what another tab changes. */
export function watch(changed: () => void): void {
  storage.watch((key) => key === SIGNAL && transact().then(changed));
}
