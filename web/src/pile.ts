// The files that a teacher has brought, and the part that each plays.

import { endsWith, folderOf, isSamePath, nameOf } from "./paths.ts";

// Notepad adds an ending of its own.
export const isScript = (path: string): boolean => /\.dice(\.txt)?$/i.test(path);
export const isNamedAsKey = (path: string): boolean => /(^|[^a-z])key([^a-z]|$)/i.test(nameOf(path));
const depth = (path: string): number => path.split("/").length;

/** The path that is in the fewest folders, if only one is. */
function outermost(paths: string[]): string | undefined {
  const found = paths.filter((path) => paths.every((other) => depth(path) <= depth(other)));
  return found.length === 1 ? found[0] : undefined;
}

export class Pile {
  readonly files = new Map<string, Blob>();
  /** What the teacher has said, which outweighs every guess. */
  chosenKey: string | undefined;
  readonly chosenAsData = new Map<string, boolean>();

  constructor(readonly isMadeUp: boolean = false) {}

  get paths(): string[] {
    return [...this.files.keys()].sort(new Intl.Collator("en", { numeric: true }).compare);
  }

  get scripts(): string[] {
    return this.paths.filter((path) => isScript(path) && !this.chosenAsData.get(path));
  }

  get key(): string | undefined {
    const { scripts, chosenKey } = this;
    if (chosenKey !== undefined && scripts.includes(chosenKey)) return chosenKey;
    const plain = scripts.filter((path) => /^key\.dice/i.test(nameOf(path)));
    return outermost(plain.length > 0 ? plain : scripts.filter(isNamedAsKey));
  }

  get pupils(): string[] {
    const { key } = this;
    return this.scripts.filter((path) => path !== key);
  }

  /** The teacher's own, one for each name. A file in a folder with only some of the class is a pupil's. */
  get data(): string[] {
    const { key = "", pupils, paths } = this;
    const isTeachers = (path: string): boolean => {
      for (let folder = folderOf(path); !key.startsWith(folder); folder = folderOf(folder.slice(0, -1))) {
        const inside = pupils.filter((pupil) => pupil.startsWith(folder)).length;
        if (inside > 0 && inside < pupils.length) return false;
      }
      return true;
    };
    const wanted = paths.filter((path) => this.chosenAsData.get(path) ?? (!isScript(path) && isTeachers(path)));
    return wanted.filter((path) => {
      const rivals = wanted.filter((other) => isSamePath(nameOf(other), nameOf(path)));
      const besideKey = rivals.find((other) => folderOf(other) === folderOf(key));
      return path === (rivals.find((other) => this.chosenAsData.get(other)) ?? besideKey ?? outermost(rivals));
    });
  }

  /** Files that come together are all kept. One that comes again replaces the earlier, which is given back. */
  add(files: [string, Blob][]): [string, Blob][] {
    const [earlier, replaced] = [new Map(this.files), [] as [string, Blob][]];
    for (const [path, content] of files) {
      // A script may be handed in again without its folder.
      const within = [...earlier].filter(([other]) => isScript(path) && endsWith(other, path));
      const old = [...earlier].find(([other]) => isSamePath(other, path)) ?? (within.length === 1 && within[0]);
      if (old) {
        earlier.delete(old[0]);
        replaced.push(old);
        this.files.set(old[0], content);
      } else {
        this.addBeside(path, content);
      }
    }
    return replaced;
  }

  addBeside(wanted: string, content: Blob): void {
    let path = wanted;
    for (let number = 2; this.files.has(path); number++) path = wanted.replace(/(\.dice)?(\.\w+)?$/i, ` (${number})$&`);
    this.files.set(path, content);
  }
}
