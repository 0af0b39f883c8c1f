// The main view: a script, its output and the prompt.

import { announce, moveOn, offerUndo } from "./banner.ts";
import { assistant, Core } from "./core.ts";
import * as data from "./data.ts";
import { button, byId, chip, download, make, menu, sentence, tick } from "./dom.ts";
import { lookAgain, select } from "./editor.ts";
import { argsOf, copyOf, examplesIn, mentions, readable, textOf } from "./files.ts";
import { isSeed, MOST_SCRIPT_BYTES, type Shared, toFragment } from "./link.ts";
import { isLitter, nameOf } from "./paths.ts";
import { prompt } from "./prompt.ts";
import type { Limits } from "./protocol.ts";
import { HARDER, MILLISECONDS_OF_OLD_OUTPUT, Run, randomSeed, type Stage, USUAL } from "./runner.ts";
import * as scripts from "./scripts.ts";
import { Sheet } from "./sheet.ts";
import { Controls } from "./status.ts";
import * as storage from "./storage.ts";
import WELCOME from "./welcome.dice";

const chooser = byId("scripts", HTMLSelectElement);
const seed = byId("seed", HTMLInputElement);
const keepsSeed = byId("keep-seed", HTMLInputElement);
const stage: Stage = {
  core: new Core(),
  controls: new Controls("Run", roll, () => run.stop()),
  output: byId("output", HTMLElement),
  goTo: (place) => select(sheet.view, place),
  tryHarder: (entry) => (entry === undefined ? start(HARDER) : run.enter(entry, HARDER)),
};
/** Each script that has been open in this tab, by its key. */
const sheets = new Map<string, Sheet>();
// The first `show` sets both, before the user can reach anything that reads them.
let sheet: Sheet;
let run: Run;

function start(limits: Limits = USUAL, onShow?: () => void): void {
  if (!isSeed(seed.value)) seed.value = randomSeed();
  const { script } = sheet;
  run?.close();
  const setting = { name: script.name, code: script.code, seed: seed.value, files: readable(), args: argsOf(script) };
  run = new Run(stage, { ...setting, limits }, onShow);
}

/** Where the output is under the editor, it would be out of sight. */
function bringOutputIntoSight(): void {
  if (stage.output.getBoundingClientRect().top > innerHeight * 0.4) stage.output.parentElement?.scrollIntoView();
}

function roll(): void {
  moveOn();
  if (!keepsSeed.checked) seed.value = randomSeed();
  start(USUAL, bringOutputIntoSight);
}

let isFollowing = false;

/** Lets a short run finish first, as stopping one costs a new Worker. */
async function followSliders(): Promise<void> {
  if (isFollowing) return;
  isFollowing = true;
  const pause = (milliseconds: number): Promise<void> => new Promise((resolve) => setTimeout(resolve, milliseconds));
  await Promise.race([run.ended.then(() => pause(0)), pause(2 * MILLISECONDS_OF_OLD_OUTPUT)]);
  isFollowing = false;
  start();
}

function listScripts(): void {
  const [others, { script }] = [scripts.all(), sheet];
  const listed = others.some(({ key }) => key === script.key) ? others : [...others, script];
  chooser.replaceChildren(...listed.map(({ key, name }) => new Option(name, key, false, key === script.key)));
}

function listData(): void {
  const [paths, { script }] = [data.all().map(([path]) => path), sheet];
  const args = argsOf(script).filter((path) => paths.includes(path));
  const row = (path: string): HTMLElement => {
    const choose = (isGiven: boolean): void => {
      sheet.change({ args: isGiven ? [...args, path] : args.filter((other) => other !== path) });
      dataChanged();
    };
    const box = /\bargs\b/.test(script.code) && tick("in args", `Give ${path} as args`, args.includes(path), choose);
    return chip(path, () => data.remove(path).then(dataChanged), box);
  };
  byId("data", HTMLElement).replaceChildren(...paths.map(row));
}

function dataChanged(): void {
  moveOn();
  listData();
  lookAgain(sheet.view);
  start();
}

function edited(): void {
  storage.write("current", sheet.script.key);
  moveOn();
  listData();
}

function show(script: scripts.Script, onShow?: () => void): void {
  sheet = sheets.get(script.key) ?? new Sheet(script, { run: roll, edited, slid: followSliders });
  sheets.set(script.key, sheet);
  lookAgain(sheet.view);
  byId("editor", HTMLElement).replaceChildren(sheet.view.dom);
  byId("problems", HTMLElement).replaceChildren(sheet.problems);
  byId("sliders", HTMLElement).replaceChildren(sheet.sliders);
  stage.output.replaceChildren();
  [seed.value, keepsSeed.checked] = [script.seed ?? randomSeed(), script.seed !== undefined];
  moveOn();
  storage.write("current", script.key);
  listScripts();
  listData();
  start(USUAL, onShow);
}

/** Opens a copy beside the other scripts. One that `isOwn` is kept at once, and any other once it is changed. */
export function open(shared: Shared, isOwn: boolean): boolean {
  const script = scripts.create({ ...shared, args: examplesIn(shared.code).length > 0 ? [] : undefined });
  show(script, bringOutputIntoSight);
  return isOwn && scripts.save(script);
}

export function openLatest(): void {
  const latest = scripts.load(storage.read("current") ?? "") ?? scripts.all().at(-1);
  show(latest ?? scripts.create({ name: "Welcome", code: WELCOME }));
}

/** A `.dice` file is a script, and any other is data. */
export async function take(files: [string, File][]): Promise<void> {
  const [messages, brought] = [[] as string[], [] as string[]];
  let opened: scripts.Script | undefined;
  for (const [path, file] of files.filter(([path]) => !isLitter(path))) {
    const name = /(.*)\.dice(\.txt)?$/i.exec(file.name)?.[1];
    const copy = await copyOf(path, file, name === undefined ? undefined : MOST_SCRIPT_BYTES);
    if (typeof copy === "string") {
      messages.push(copy);
    } else if (name === undefined) {
      await data.add(path, copy);
      brought.push(path);
    } else {
      const text = await textOf(path, copy);
      if ("error" in text) {
        messages.push(`${sentence(text.error)}.`);
        continue;
      }
      opened = scripts.create({ name, code: text.code });
      scripts.save(opened);
      if (opened.name !== name) messages.push(`You have a script “${name}”, so this one is “${opened.name}”.`);
    }
  }
  // A script that comes with data is meant for that data.
  if (opened && brought.length > 0) scripts.save(Object.assign(opened, { args: brought }));
  if (opened) show(opened);
  else dataChanged();
  for (const message of messages) announce(message);
  const unread = brought.find((path) => !mentions(sheet.script.code, path));
  if (unread && !opened) offerToRead(unread);
}

function offerToRead(path: string): void {
  const code = `let data = read_table("${path.replace(/["\\{]/g, "\\$&")}")\nshow(data)\n`;
  announce(
    "Scripts can now read ",
    make("code", {}, path),
    ". It stays on this computer. ",
    button("Show it in a new script", () => open({ name: nameOf(path), code }, true), "link"),
  );
}

async function copyLink(): Promise<void> {
  const { script } = sheet;
  const address = location.href.replace(/#.*/, "") + (await toFragment({ ...script, seed: seed.value }));
  const isCopied = await navigator.clipboard?.writeText(address).then(
    () => true,
    () => false,
  );
  const field = make("input", { id: "link", value: address, readOnly: true, ariaLabel: "Link" });
  const lacking = /\bread_|\buse\s*"/.test(script.code) ? " It does not hold the files that the script reads." : "";
  const local =
    location.protocol === "file:" ? " It leads to this file, so put the page on a web site to share it." : "";
  moveOn();
  announce(`${isCopied ? "Link copied." : "Copy this link."}${lacking}${local} `, field);
  if (!isCopied) field.select();
}

async function saveReport(isHandout: boolean): Promise<void> {
  const [{ name }, { code, seed }] = [sheet.script, run.setting];
  const pieces = run.pieces.map(({ statement, html, handout }) => ({
    statement,
    html: isHandout ? (handout ?? html) : html,
  }));
  download(`${name}.html`, await assistant.ask("report", { title: name, code, seed, isHandout, pieces }), "text/html");
}

function rename(renamed: Sheet): void {
  const field = make("input", { value: renamed.script.name, maxLength: 60, required: true, pattern: ".*\\S.*" });
  const form = make("form", {}, make("label", {}, "Name ", field), " ", make("button", {}, "Rename"));
  form.onsubmit = (event): void => {
    event.preventDefault();
    renamed.change({ name: scripts.freeName(field.value.trim(), renamed.script.key) });
    edited();
    listScripts();
    chooser.focus();
  };
  announce(form);
  field.select();
}

function remove(removed: scripts.Script): void {
  storage.remove(removed.key);
  openLatest();
  offerUndo(`“${removed.name}” is deleted.`, () => {
    // Another tab may have carried on with it.
    const restored = scripts.load(removed.key) ?? { ...removed, name: scripts.freeName(removed.name) };
    scripts.save(restored);
    show(restored);
  });
}

const picker = byId("picker", HTMLInputElement);
picker.onchange = async (): Promise<void> => {
  await take([...(picker.files ?? [])].map((file) => [file.name, file]));
  picker.value = "";
};

menu(byId("menu", HTMLDetailsElement), moveOn, {
  "New script": () => {
    show(scripts.create({ name: "Untitled", code: "" }));
    sheet.view.focus();
  },
  "Open a script or data…": () => picker.click(),
  "Save the script": () => download(scripts.fileName(sheet.script.name), sheet.script.code, "application/octet-stream"),
  "Save the report": () => saveReport(false),
  "Save the report without code": () => saveReport(true),
  "Save the output as text": () =>
    download(`${sheet.script.name}.txt`, run.pieces.map(({ text }) => text).join(""), "text/plain"),
  "Rename…": () => rename(sheet),
  Delete: () => remove(sheet.script),
});

function keepSeed(isKept: boolean): void {
  keepsSeed.checked = isKept;
  sheet.change({ seed: isKept && isSeed(seed.value) ? seed.value : undefined });
  edited();
}

byId("controls", HTMLElement).prepend(stage.controls.run, stage.controls.stop);
byId("controls", HTMLElement).append(stage.controls.status);
byId("share", HTMLElement).onclick = copyLink;
chooser.onchange = (): void => show(scripts.load(chooser.value) ?? sheet.script);
seed.oninput = (): void => keepSeed(true);
keepsSeed.onchange = (): void => keepSeed(keepsSeed.checked);
seed.onkeydown = ({ key }): unknown => (key === "Enter" ? start() : undefined);
prompt(
  byId("prompt", HTMLElement),
  (code) => run.enter(code, USUAL),
  () => run.names,
);

/** Starts to follow what other tabs do. */
export function watch(): void {
  data.watch(listData);
  storage.watch((key) => {
    sheets.get(key)?.catchUp();
    listScripts();
  });
}
