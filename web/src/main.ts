// Starts the page, and follows its address from view to view.

import { showExamples, showReference } from "./browse.ts";
import { showLesson } from "./course.ts";
import { announce, byId } from "./dom.ts";
import { dropped } from "./files.ts";
import { fromFragment } from "./link.ts";
import * as marking from "./marking.ts";
import * as storage from "./storage.ts";
import * as workbench from "./workbench.ts";

function openCopy(name: string, code: string): void {
  location.hash = "script";
  reveal("script");
  workbench.open({ name, code, seed: undefined }, false);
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

function reveal(name: string): void {
  for (const id of VIEWS.keys()) {
    byId(`${id}-view`, HTMLElement).hidden = id !== name;
    byId(`${id}-tab`, HTMLElement).ariaCurrent = id === name ? "page" : null;
  }
}

/** Says whether the address held a script. */
async function follow(): Promise<boolean> {
  const shared = await fromFragment(location.hash);
  const [name = "", part] = location.hash.slice(1).split("/");
  reveal(VIEWS.has(name) ? name : "script");
  VIEWS.get(name)?.(part);
  if (typeof shared === "string") announce(shared);
  if (typeof shared !== "object") return false;
  // Once it is kept, a reload should bring back the user's changes and not the link.
  if (workbench.open(shared, true)) history.replaceState(null, "", "#script");
  return true;
}

addEventListener("hashchange", follow);
void follow().then((isLink) => isLink || workbench.openLatest());

const hasFiles = (event: DragEvent): boolean => event.dataTransfer?.types.includes("Files") ?? false;
addEventListener("dragover", (event) => hasFiles(event) && event.preventDefault());
addEventListener(
  "drop",
  (event) => {
    if (!hasFiles(event) || !event.dataTransfer) return;
    // Before the editor, which would paste the file's text into the script.
    event.preventDefault();
    event.stopPropagation();
    const isMarking = location.hash === "#marking";
    if (!isMarking) location.hash = "script";
    dropped(event.dataTransfer).then(
      (files) => (isMarking ? marking.take(files) : workbench.take(files.map(([, file]) => file))),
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
