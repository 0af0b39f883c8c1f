// Which file a path means.

/** Computers differ in letter case, and in the way that they spell an accent. */
export const folded = (text: string): string => text.normalize().toLowerCase();

function parts(path: string): string[] {
  const all = folded(path).split(/[/\\]/);
  return all.filter((part) => !/^\.{0,2}$/.test(part));
}

export const isSamePath = (first: string, second: string): boolean =>
  parts(first).join("/") === parts(second).join("/");

export const endsWith = (path: string, end: string): boolean =>
  isSamePath(parts(path).slice(-parts(end).length).join("/"), end);

export const nameOf = (path: string): string => path.replace(/.*\//, "");

/** With its last slash. */
export const folderOf = (path: string): string => path.replace(/[^/]*$/, "");

/** What an operating system or an archiver leaves in a folder. */
export const isLitter = (path: string): boolean => /(^|\/)(\.|__MACOSX)/.test(path);

/**
 * The files that `wanted` may mean. The page does not know where a file came from, so either path may lack the
 * other's first folders. The examples' files answer only to their whole paths, and so never stand in for a user's.
 */
export function meant<File extends [string, unknown]>(wanted: string, files: File[]): File[] {
  const tests = [
    (path: string): boolean => isSamePath(path, wanted),
    (path: string): boolean => endsWith(path, wanted) && !path.startsWith("examples/"),
    (path: string): boolean => endsWith(wanted, path),
  ];
  return tests.map((test) => files.filter(([path]) => test(path))).find((found) => found.length > 0) ?? [];
}
