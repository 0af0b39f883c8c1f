// The main view: a script, its output and the prompt.

import { EditorState } from "@codemirror/state";
import { EditorView } from "@codemirror/view";
import { announce, button, byId, download, make } from "./dom.ts";
import { editing, problems, replaceText } from "./editor.ts";
import { bring, broughtNames, bytesOf, readable, textOf } from "./files.ts";
import { isSeed, MOST_SCRIPT_BYTES, type Shared, toFragment } from "./link.ts";
import { prompt } from "./prompt.ts";
import type { Place } from "./protocol.ts";
import { type Actions, Results } from "./results.ts";
import { chartWidth, Runner, randomSeed } from "./runner.ts";
import * as scripts from "./scripts.ts";
import { sliders } from "./sliders.ts";
import { Controls } from "./status.ts";
import * as storage from "./storage.ts";
import WELCOME from "./welcome.dice";

/** The old output stays this long at most, so that a quick run replaces it without a flicker. */
const MILLISECONDS_OF_OLD_OUTPUT = 200;

const output = byId("output", HTMLElement);
const chooser = byId("scripts", HTMLSelectElement);
const seed = byId("seed", HTMLInputElement);
const keepsSeed = byId("keep-seed", HTMLInputElement);
const view = new EditorView({ parent: byId("editor", HTMLElement) });
const controls: Controls = new Controls("Run", roll, () => runner.stop());
const runner: Runner = new Runner(controls);
const actions: Actions = { table: (figure) => runner.export({ format: "csv", figure }), goTo };
let script: scripts.Script = { key: "", name: "", code: "" };
let latest: Results | undefined;
let hasWarnedOfStorage = false;

const pause = (milliseconds: number): Promise<void> => new Promise((resolve) => setTimeout(resolve, milliseconds));

function goTo({ from, to }: Place): void {
  const end = view.state.doc.length;
  view.dispatch({ selection: { anchor: Math.min(from, end), head: Math.min(to, end) }, scrollIntoView: true });
  view.focus();
}

async function run(): Promise<void> {
  if (!isSeed(seed.value)) seed.value = randomSeed();
  const results = new Results(actions);
  latest = results;
  const setting = { seed: seed.value, width: chartWidth(output), ...readable(script.code) };
  const ending = runner.script(script.code, setting, results);
  await Promise.race([ending, pause(MILLISECONDS_OF_OLD_OUTPUT)]);
  if (latest === results) output.replaceChildren(results.element);
}

function roll(): void {
  if (!keepsSeed.checked) seed.value = randomSeed();
  // Where the output is under the editor, it would be out of sight.
  void run().then(() => output.getBoundingClientRect().top > innerHeight * 0.7 && output.scrollIntoView());
}

let isFollowing = false;

/** Lets a short run finish first, as stopping one costs a new Worker. */
async function followSliders(): Promise<void> {
  if (isFollowing) return;
  isFollowing = true;
  await Promise.race([runner.idle.then(() => pause(0)), pause(2 * MILLISECONDS_OF_OLD_OUTPUT)]);
  isFollowing = false;
  await run();
}

async function enter(code: string): Promise<void> {
  const results = new Results(actions, code);
  output.append(results.element);
  results.element.scrollIntoView({ block: "nearest" });
  await runner.entry(code, results);
  results.element.scrollIntoView({ block: "nearest" });
}

function listScripts(): void {
  const others = scripts.all();
  const listed = others.some(({ key }) => key === script.key) ? others : [...others, script];
  chooser.replaceChildren(...listed.map(({ key, name }) => new Option(name, key, false, key === script.key)));
}

function keep(): void {
  storage.write("current", script.key);
  if (scripts.save(script) || hasWarnedOfStorage) return;
  hasWarnedOfStorage = true;
  announce("This browser will not keep your work. Before you leave, save the script as a file or copy a link.");
}

function show(next: scripts.Script): void {
  script = next;
  const saving = EditorView.updateListener.of(({ docChanged, state }) => {
    if (!docChanged) return;
    script.code = state.doc.toString();
    keep();
  });
  const list = byId("problems", HTMLElement);
  list.replaceChildren();
  const extensions = [
    editing({ label: "Script", run: roll }),
    problems(list),
    sliders(byId("sliders", HTMLElement), followSliders),
    saving,
  ];
  view.setState(EditorState.create({ doc: next.code, extensions }));
  script.code = view.state.doc.toString();
  storage.write("current", script.key);
  listScripts();
  void run();
}

/** Opens a script beside the others. One that `isOwn` is kept at once, and any other once it is changed. */
export function open({ name, code, seed: given }: Shared, isOwn: boolean): boolean {
  [seed.value, keepsSeed.checked] = [given ?? randomSeed(), given !== undefined];
  show(scripts.create(name, code.replace(/\r\n?/g, "\n")));
  return isOwn && scripts.save(script);
}

export function openLatest(): void {
  show(scripts.load(storage.read("current") ?? "") ?? scripts.all().at(-1) ?? scripts.create("Welcome", WELCOME));
}

/** A `.dice` file is a script, and any other is data. */
export async function take(files: File[]): Promise<void> {
  let opensScript = false;
  for (const file of files) {
    const isScript = /\.dice$/i.test(file.name);
    const bytes = await bytesOf(file, isScript ? MOST_SCRIPT_BYTES : undefined);
    const code = bytes && isScript ? await textOf(file.name, bytes) : undefined;
    if (code !== undefined) {
      opensScript = true;
      open({ name: file.name.slice(0, -5), code, seed: undefined }, true);
    } else if (bytes && !isScript) {
      bring(file.name, bytes);
      if (!script.code.includes(file.name) && !opensScript) offerToRead(file.name);
      await run();
    }
  }
}

function offerToRead(name: string): void {
  const code = `let data = read_table("${name.replace(/["\\{]/g, "\\$&")}")\nshow(data)\n`;
  const start = (): void => {
    byId("banner", HTMLElement).replaceChildren();
    open({ name, code, seed: undefined }, true);
  };
  announce(
    "Scripts can now read ",
    make("code", {}, name),
    ". It stays on this computer. ",
    button("Show it in a new script", start, "link"),
  );
}

async function copyLink(): Promise<void> {
  const address = location.href.replace(/#.*/, "") + (await toFragment({ ...script, seed: seed.value }));
  const isCopied = await navigator.clipboard?.writeText(address).then(
    () => true,
    () => false,
  );
  const field = make("input", { id: "link", value: address, readOnly: true, ariaLabel: "Link" });
  const lacking = broughtNames().length > 0 ? " It does not hold your data files." : "";
  const local =
    location.protocol === "file:" ? " It leads to this file, so put the page on a web site to share it." : "";
  announce(`${isCopied ? "Link copied." : "Copy this link."}${lacking}${local} `, field);
  if (!isCopied) field.select();
}

async function saveOutput(format: "text" | "report" | "handout"): Promise<void> {
  const text = await runner.export({ format, title: script.name, code: runner.code });
  if (text !== undefined)
    download(
      `${script.name}.${format === "text" ? "txt" : "html"}`,
      text,
      format === "text" ? "text/plain" : "text/html",
    );
}

function rename(): void {
  const field = make("input", { value: script.name, maxLength: 60, required: true });
  const form = make("form", {}, make("label", {}, "Name ", field), " ", make("button", {}, "Rename"));
  form.onsubmit = (event): void => {
    event.preventDefault();
    script.name = field.value;
    keep();
    listScripts();
    byId("banner", HTMLElement).replaceChildren();
    chooser.focus();
  };
  announce(form);
  field.select();
}

function remove(): void {
  const removed = script;
  storage.remove(removed.key);
  openLatest();
  const undo = (): void => {
    scripts.save(removed);
    show(removed);
    byId("banner", HTMLElement).replaceChildren();
  };
  announce(`“${removed.name}” is deleted. `, button("Undo", undo, "link"));
}

const picker = byId("picker", HTMLInputElement);
picker.onchange = async (): Promise<void> => {
  await take([...(picker.files ?? [])]);
  picker.value = "";
};

const menu = byId("menu", HTMLDetailsElement);
const commands: Record<string, () => unknown> = {
  "New script": () => {
    open({ name: "Untitled", code: "", seed: undefined }, false);
    view.focus();
  },
  "Open a script or data…": () => picker.click(),
  "Save the script": () => download(`${script.name}.dice`, script.code, "application/octet-stream"),
  "Save the report": () => saveOutput("report"),
  "Save the report without code": () => saveOutput("handout"),
  "Save the output as text": () => saveOutput("text"),
  "Rename…": rename,
  Delete: remove,
};
const closeMenu = (): void => {
  menu.open = false;
  menu.querySelector("summary")?.focus();
};
for (const [label, command] of Object.entries(commands)) {
  const choose = (): void => {
    closeMenu();
    command();
  };
  menu.lastElementChild?.append(button(label, choose, "quiet"));
}
menu.onkeydown = ({ key }): unknown => (key === "Escape" && menu.open ? closeMenu() : undefined);
for (const type of ["pointerdown", "focusin"]) {
  addEventListener(
    type,
    ({ target }) => target instanceof Node && !menu.contains(target) && menu.removeAttribute("open"),
  );
}

byId("controls", HTMLElement).prepend(controls.run, controls.stop);
byId("controls", HTMLElement).append(controls.status);
byId("share", HTMLElement).onclick = copyLink;
chooser.onchange = (): void => show(scripts.load(chooser.value) ?? script);
seed.oninput = (): void => {
  keepsSeed.checked = true;
};
seed.onkeydown = ({ key }): unknown => (key === "Enter" ? run() : undefined);
prompt(byId("prompt", HTMLElement), enter, () => runner.names);

storage.watch((key) => {
  const changed = scripts.load(key);
  if (changed && key === script.key && changed.code !== script.code) replaceText(view, changed.code);
  listScripts();
});
