// A teacher's view: a key and a class's scripts go in, and the marks come out.

import { announce, moveOn } from "./banner.ts";
import { Core, ignoreLoss } from "./core.ts";
import { button, byId, chip, download, focusable, make, prose, tick } from "./dom.ts";
import { type Exam, mark } from "./examiner.ts";
import { copyOf, shipped, textOf } from "./files.ts";
import { isLitter, isSamePath, nameOf } from "./paths.ts";
import { isNamedAsKey, isScript, Pile } from "./pile.ts";
import type { Marks, Notice, Paper } from "./protocol.ts";
import { Results } from "./results.ts";

/** As the command has them, so that both give the same marks. */
const [SEED, SECONDS] = ["1", 5];
/** Of a huge script, enough for the core to refuse it. */
const MOST_SCRIPT_BYTES = 2_000_000;

const [keyChooser, status, output] = [
  byId("key", HTMLSelectElement),
  byId("marking-status", HTMLElement),
  byId("marks", HTMLElement),
];
let pile = new Pile();
/** Each marking has its own, and is no longer wanted once this is another. */
let examiner = new Core();

const listed = (names: string[]): string => names.slice(0, 20).join(", ") + (names.length > 20 ? " and more" : "");

function sentences(...kinds: [title: string, names: string[]][]): string {
  return kinds.map(([title, names]) => (names.length > 0 ? ` ${title}: ${listed(names)}.` : "")).join("");
}

/** Adds what the teacher might not expect of the files. */
function say(text: string): void {
  const { data, paths, pupils, key } = pile;
  const remarks = sentences(
    ["Taken as data", data],
    ["Left out", paths.filter((path) => !isScript(path) && !data.includes(path))],
    ["Not taken as the key", key ? pupils.filter(isNamedAsKey) : []],
  );
  status.replaceChildren(...prose(text), remarks);
}

function refuse(keyPath: string, errors: Notice[]): void {
  const results = new Results(keyPath);
  for (const error of errors) results.notice(error);
  output.replaceChildren(results.element);
  say(`${keyPath} cannot serve as a key.`);
}

function showMarks(marks: Marks, count: number): void {
  const doubts = sentences(
    ["The key asks for what no script defines", marks.unknown],
    ["Even an empty script passes", marks.free],
    ["A browser's limits may have cost marks", marks.limited],
  );
  say(`${count} marked.${doubts}`);
  const saves = make(
    "p",
    { className: "choices" },
    button("Save as CSV", () => download("marks.csv", marks.csv, "text/csv")),
    button("Save as a page", () => download("marks.html", marks.report, "text/html")),
  );
  output.replaceChildren(saves, make("div", { className: "results", innerHTML: marks.html }));
  focusable(output.querySelectorAll("table"));
}

async function markAll(core: Core): Promise<void> {
  const { key: keyPath, pupils, files } = pile;
  const content = (path: string): Blob => files.get(path) ?? new Blob();
  if (!keyPath) return say("Choose which script is the key.");
  say("Reading the key…");
  const key = await textOf(keyPath, content(keyPath));
  if (core !== examiner) return;
  if ("error" in key) return say(`${keyPath} cannot serve as a key: ${key.error}.`);
  const data = pile.data.map((path): [string, Blob] => [nameOf(path), content(path)]);
  const exam: Exam = { key: key.code, data, seed: SEED, seconds: SECONDS };

  const blank = await mark(core, exam);
  if (!blank) return;
  if ("errors" in blank) return refuse(keyPath, blank.errors);
  if (pupils.length === 0) return say("Now add the class's scripts.");
  const papers: { file: string; paper: Paper }[] = [];
  for (const file of pupils) {
    say(`Marking ${papers.length + 1} of ${pupils.length}…`);
    const marked = await mark(core, exam, content(file));
    if (!marked) return;
    papers.push({ file, paper: "errors" in marked ? { failure: "the key has errors" } : marked.paper });
  }

  const request = { title: `Marks by ${keyPath}`, seed: SEED, blank: blank.paper, papers };
  const marks = await core.ask("marks", request).catch(ignoreLoss);
  if (!marks) return;
  if ("errors" in marks) return refuse(keyPath, marks.errors);
  // One script alone may well lack an answer.
  if (marks.unknown.length === 0 || papers.length === 1) return showMarks(marks, papers.length);
  const names = listed(marks.unknown.map((name) => `\`${name}\``));
  say(`Not marked: no script defines ${names}, which the key asks for. If that is a slip, bring a corrected key.`);
  output.replaceChildren(button("The key is right: mark anyway", () => showMarks(marks, papers.length)));
}

/** Shows the pile as it now is, and marks the class again. */
function refresh(): void {
  moveOn();
  const { key, data, paths, scripts } = pile;
  const options = scripts.map((path) => new Option(path, path, false, path === key));
  keyChooser.replaceChildren(...(key ? [] : [new Option("Choose…", "")]), ...options);
  const row = (path: string): HTMLElement => {
    const choose = (isData: boolean): void => {
      for (const other of data) if (isSamePath(nameOf(other), nameOf(path))) pile.chosenAsData.delete(other);
      pile.chosenAsData.set(path, isData);
      refresh();
    };
    const forget = (): void => {
      pile.files.delete(path);
      pile.chosenAsData.delete(path);
      refresh();
    };
    return chip(path, forget, tick("data", `Take ${path} as data`, data.includes(path), choose));
  };
  byId("pile", HTMLElement).replaceChildren(...paths.map(row));
  byId("handed-in", HTMLElement).hidden = paths.length === 0;
  output.replaceChildren();
  examiner.stop();
  examiner = new Core();
  void markAll(examiner);
}

function startOver(next: Pile): void {
  const old = pile;
  pile = next;
  refresh();
  if (old.files.size > 0 && !old.isMadeUp)
    announce(
      "Your files are cleared. ",
      button("Undo", () => startOver(old), "link"),
    );
}

export async function take(files: [string, File][]): Promise<void> {
  const [read, refusals] = [[] as [string, Blob][], [] as string[]];
  for (const [path, file] of files.filter(([path]) => !isLitter(path))) {
    const copy = await copyOf(path, isScript(path) ? file.slice(0, MOST_SCRIPT_BYTES) : file);
    if (typeof copy === "string") refusals.push(copy);
    else read.push([path, copy]);
  }
  if (pile.isMadeUp) pile = new Pile();
  const replaced = pile.add(read);
  refresh();
  for (const refusal of refusals) announce(refusal);
  if (replaced.length === 0) return;
  // Two pupils may well hand in one name.
  const work = replaced.filter(([path]) => pile.pupils.includes(path));
  const keep = (): void => {
    for (const [path, content] of work) pile.addBeside(path, content);
    refresh();
  };
  const names = listed(replaced.map(([path]) => path));
  announce(
    `Replaced by the new file: ${names}. `,
    work.length > 0 && button("Another pupil's: keep both", keep, "link"),
  );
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
  const madeUp = new Pile(true);
  madeUp.add(
    shipped.filter(([path]) => /homework\/(key|class)/.test(path)).map(([path, blob]) => [nameOf(path), blob]),
  );
  startOver(madeUp);
};
byId("clear-marks", HTMLElement).onclick = (): void => startOver(new Pile());
keyChooser.onchange = (): void => {
  pile.chosenKey = keyChooser.value;
  refresh();
};
