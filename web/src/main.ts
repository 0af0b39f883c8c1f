// Starts the page, and follows its address from view to view.

import { announce, moveOn } from "./banner.ts";
import { showExamples, showReference } from "./browse.ts";
import { showLesson } from "./course.ts";
import * as data from "./data.ts";
import { byId } from "./dom.ts";
import { dropped } from "./files.ts";
import { fromFragment } from "./link.ts";
import * as marking from "./marking.ts";
import * as storage from "./storage.ts";
import * as workbench from "./workbench.ts";

function showScript(): void {
  location.hash = "script";
  reveal("script");
}

function openCopy(name: string, code: string): void {
  showScript();
  workbench.open({ name, code }, false);
}

function once(prepare: () => unknown): () => void {
  let isPrepared = false;
  return (): void => {
    if (!isPrepared) prepare();
    isPrepared = true;
  };
}

const VIEWS = new Map<string, (part: string | undefined) => void>([
  ["script", (): void => undefined],
  ["course", showLesson],
  ["examples", once(() => showExamples(openCopy))],
  ["reference", once(() => showReference(openCopy))],
  ["marking", (): void => undefined],
]);

let shown = "script";

function reveal(name: string): void {
  if (name !== shown) {
    moveOn();
    scrollTo(0, 0);
  }
  shown = name;
  for (const id of VIEWS.keys()) {
    byId(`${id}-view`, HTMLElement).hidden = id !== name;
    byId(`${id}-tab`, HTMLElement).ariaCurrent = id === name ? "page" : null;
  }
}

async function follow(isFirst: boolean): Promise<void> {
  const shared = await fromFragment(location.hash);
  const [name = "", part] = location.hash.slice(1).split("/");
  reveal(VIEWS.has(name) ? name : "script");
  VIEWS.get(name)?.(part);
  if (typeof shared === "object") {
    // Once it is kept, a reload should bring back the user's changes and not the link.
    if (workbench.open(shared, true)) history.replaceState(null, "", "#script");
    return;
  }
  if (isFirst) workbench.openLatest();
  if (shared === undefined) return;
  moveOn();
  announce(shared);
}

void data.ready.then(async () => {
  addEventListener("hashchange", () => follow(false));
  await follow(true);
  workbench.watch();
  byId("script-view", HTMLElement).inert = false;
});

const hasFiles = (event: DragEvent): boolean => event.dataTransfer?.types.includes("Files") ?? false;
addEventListener("dragover", (event) => hasFiles(event) && event.preventDefault());
addEventListener(
  "drop",
  (event) => {
    if (!hasFiles(event) || !event.dataTransfer) return;
    // Before the editor, which would paste the file's text into the script.
    event.preventDefault();
    event.stopPropagation();
    const isMarking = shown === "marking";
    if (!isMarking) showScript();
    dropped(event.dataTransfer).then(
      (files) => (isMarking ? marking : workbench).take(files),
      () => announce("That folder cannot be read when it is dropped. Choose it with a button."),
    );
  },
  true,
);

const dark = matchMedia("(prefers-color-scheme: dark)");
const theme = byId("theme", HTMLElement);
function paint(): void {
  const isDark = (storage.read("theme") ?? (dark.matches ? "dark" : "light")) === "dark";
  document.documentElement.classList.toggle("dark", isDark);
  theme.ariaPressed = String(isDark);
}
theme.onclick = (): void => {
  storage.write("theme", theme.ariaPressed === "true" ? "light" : "dark");
  paint();
};
dark.onchange = paint;
paint();
