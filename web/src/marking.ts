// A teacher's view: a key and a class's scripts go in, and the marks come out.

import { Core, Lost } from "./core.ts";
import { button, byId, download, downloadCsv, focusable, make } from "./dom.ts";
import { bytesOf, shipped, textOf } from "./files.ts";
import type { Files, Notice, Paper, Requests } from "./protocol.ts";
import { Results } from "./results.ts";
import { SAFE_STACK_BYTES, STACK_BYTES } from "./runner.ts";

/** The core stops a script and a key sooner, unless they are stuck inside one operation. */
const MOST_MILLISECONDS = 25_000;

const [keyChooser, status, output] = [
  byId("key", HTMLSelectElement),
  byId("marking-status", HTMLElement),
  byId("marks", HTMLElement),
];
const core = new Core();
const handedIn: Files = new Map();
/** Counts the markings, so that one can tell that it is no longer wanted. */
let round = 0;

// Notepad adds an ending of its own.
const isScript = (path: string): boolean => /\.dice(\.txt)?$/i.test(path);
const nameOf = (path: string): string => path.replace(/.*\//, "");
const scripts = (): string[] =>
  [...handedIn.keys()].filter(isScript).sort(new Intl.Collator("en", { numeric: true }).compare);

async function markOne(
  key: string,
  script: string | null,
  data: Files,
  stackBytes: number = STACK_BYTES,
): Promise<Paper | { errors: Notice[] }> {
  const files = new Map(data);
  // Under a name that no data file can have.
  files.set("/script", handedIn.get(script ?? "") ?? new Uint8Array());
  let isLate = false;
  const watchdog = setTimeout(() => {
    isLate = true;
    core.stop("other");
  }, MOST_MILLISECONDS);
  const request: Requests["mark"][0] = { key, script: script && "/script", data: [...data.keys()], stackBytes };
  const answer = await core
    .ask("mark", request, { files })
    .catch((lost: Lost) => lost)
    .finally(() => clearTimeout(watchdog));
  if (answer instanceof Lost) {
    if (answer.reason === "stack" && stackBytes > SAFE_STACK_BYTES) return markOne(key, script, data, SAFE_STACK_BYTES);
    return { failure: isLate ? "the timeout has passed" : "this is too deep or too large for a browser" };
  }
  if ("errors" in answer) return answer;
  if (answer.isSpent) core.stop();
  return answer.paper;
}

function cancel(): number {
  core.stop();
  output.replaceChildren();
  return ++round;
}

async function markAll(): Promise<void> {
  const own = cancel();
  const keyPath = keyChooser.value;
  const [keyBytes, students] = [handedIn.get(keyPath), scripts().filter((path) => path !== keyPath)];
  const data: Files = new Map(
    [...handedIn].filter(([path]) => !isScript(path)).map(([path, bytes]) => [nameOf(path), bytes]),
  );
  const others = data.size > 0 ? ` Taken as data, and not marked: ${[...data.keys()].slice(0, 20).join(", ")}.` : "";
  status.textContent = (keyBytes ? "Now add the class's scripts." : "Choose which script is the key.") + others;
  const key = keyBytes && (await textOf(keyPath, keyBytes));
  if (key === undefined || own !== round) return;

  const blank = await markOne(key, null, data);
  if (own !== round) return;
  if ("errors" in blank) {
    const results = new Results({ table: async () => undefined });
    for (const error of blank.errors) results.notice(error);
    status.textContent = `${keyPath} cannot serve as a key.${others}`;
    return output.replaceChildren(results.element);
  }
  const papers: { file: string; paper: Paper }[] = [];
  for (const file of students) {
    status.textContent = `Marking ${papers.length + 1} of ${students.length}…`;
    const paper = await markOne(key, file, data);
    if (own !== round) return;
    papers.push({ file, paper: "errors" in paper ? { failure: "the key has errors" } : paper });
  }
  if (papers.length === 0) return;

  const marks = await core.ask("marks", { title: `Marks by ${keyPath}`, blank, papers }).catch(() => undefined);
  if (!marks) return;
  const free = marks.free.length > 0 ? ` Even an empty script passes: ${marks.free.join(", ")}.` : "";
  status.textContent = `${papers.length} marked.${free}${others}`;
  const saves = make(
    "p",
    { className: "choices" },
    button("Save as CSV", () => downloadCsv("marks.csv", marks.csv)),
    button("Save as a page", () => download("marks.html", marks.report, "text/html")),
  );
  output.replaceChildren(saves, make("div", { className: "results", innerHTML: marks.html }));
  focusable(output.querySelectorAll("table"));
}

function add(files: Iterable<[string, Uint8Array]>): void {
  for (const [wanted, bytes] of files) {
    // Two students may well hand in one name.
    let path = wanted;
    const isOther = (held?: Uint8Array): boolean =>
      !!held && (held.length !== bytes.length || held.some((byte, at) => byte !== bytes[at]));
    for (let number = 2; isScript(path) && isOther(handedIn.get(path)); number++)
      path = wanted.replace(/\.dice/i, ` (${number})$&`);
    handedIn.set(path, bytes);
  }
  const key = keyChooser.value || scripts().find((path) => /(^|[^a-z])key([^a-z]|$)/i.test(nameOf(path)));
  keyChooser.replaceChildren(
    new Option("Choose…", ""),
    ...scripts().map((path) => new Option(path, path, false, path === key)),
  );
  byId("handed-in", HTMLElement).hidden = false;
  void markAll();
}

export async function take(files: [string, File][]): Promise<void> {
  const read: [string, Uint8Array][] = [];
  for (const [path, file] of files.filter(([path]) => !/(^|\/)(\.|__MACOSX)/.test(path))) {
    // Of a huge script, enough for the core to refuse it.
    const bytes = await bytesOf(isScript(path) ? new File([file.slice(0, 2_000_000)], path) : file);
    if (bytes) read.push([path, bytes]);
  }
  add(read);
}

function clear(): void {
  cancel();
  handedIn.clear();
  keyChooser.replaceChildren();
  byId("handed-in", HTMLElement).hidden = true;
}

for (const kind of ["files", "folder"]) {
  const picker = make("input", { type: "file", multiple: true, webkitdirectory: kind === "folder" });
  picker.onchange = async (): Promise<void> => {
    await take([...(picker.files ?? [])].map((file) => [file.webkitRelativePath || file.name, file]));
    picker.value = "";
  };
  byId(`choose-${kind}`, HTMLElement).onclick = (): void => picker.click();
}
byId("made-up", HTMLElement).onclick = (): void => {
  clear();
  add(
    [...shipped].filter(([path]) => /homework\/(key|class)/.test(path)).map(([path, bytes]) => [nameOf(path), bytes]),
  );
};
byId("clear-marks", HTMLElement).onclick = clear;
keyChooser.onchange = markAll;
