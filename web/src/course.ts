// The lessons. Each block of code runs in place, and what a student types into an exercise is kept.

import { EditorView } from "@codemirror/view";
import { moveOn, offerUndo } from "./banner.ts";
import { built, type Chapter } from "./built.ts";
import { Core } from "./core.ts";
import { button, byId, focusable, make } from "./dom.ts";
import { editing, follow, highlighted, onEdit, problems, replaceText, select } from "./editor.ts";
import { mark } from "./examiner.ts";
import { readable } from "./files.ts";
import { nameOf } from "./paths.ts";
import type { Files, Limits } from "./protocol.ts";
import { HARDER, Run, randomSeed, type Stage, USUAL } from "./runner.ts";
import { Controls } from "./status.ts";
import * as storage from "./storage.ts";

const holder = byId("lesson", HTMLElement);
/** One Worker serves every block, and another marks the exercises. */
const [core, examiner] = [new Core(), new Core()];
let run: Run | undefined;
let cells: Cell[] = [];

/** A block of code that runs. */
class Cell {
  readonly element: HTMLElement;
  readonly view: EditorView;
  readonly #verdict = make("span", { role: "status" });
  /** Why the latest check did not solve the exercise, if the output does not say. */
  #failure: string | undefined;
  readonly #stage: Stage;

  /** `exercise` names it in storage, if it is one. */
  constructor(
    readonly name: string,
    readonly original: string,
    readonly exercise: string | undefined,
  ) {
    const [output, list] = [make("div", { className: "output" }), make("div", { className: "problems" })];
    const check = (): unknown => this.#run(USUAL, randomSeed());
    const controls = new Controls(exercise ? "Check" : "Run", check, () => run?.stop());
    const saving = onEdit((code) => {
      if (exercise) storage.write(`exercise/${exercise}`, code);
      this.#failure &&= "";
      this.#showVerdict();
    });
    this.view = new EditorView({
      doc: this.#stored,
      extensions: [editing({ label: exercise ? "Exercise" : "Code", run: check }), problems(list), saving],
    });
    const tryHarder = (): unknown => this.#run(HARDER, randomSeed());
    this.#stage = { core, controls, output, goTo: (place) => select(this.view, place), tryHarder };
    const reset = button("Start again", () => this.#goBackTo(original), "quiet");
    const bar = make("div", { className: "bar" }, controls.run, controls.stop, this.#verdict, controls.status, reset);
    this.element = make("div", { className: exercise ? "cell exercise" : "cell" }, this.view.dom, list, bar, output);
    this.#showVerdict();
  }

  get #solution(): string | undefined {
    return this.exercise && storage.read(`solved/${this.exercise}`);
  }

  get #stored(): string {
    return (this.exercise && storage.read(`exercise/${this.exercise}`)) ?? this.#solution ?? this.original;
  }

  /** Shows what another tab has written. */
  catchUp(): void {
    if (this.exercise) follow(this.view, this.#stored);
    this.#showVerdict();
  }

  #goBackTo(code: string): void {
    if (run?.stage === this.#stage) run.close();
    this.#failure = undefined;
    for (const old of [this.#stage.output, this.#stage.controls.status]) old.replaceChildren();
    replaceText(this.view, code);
  }

  /** A tick is for the text that earned it, and never stands beside a run that failed. */
  #showVerdict(): void {
    const solution = this.#solution;
    const isOnShow = solution === this.view.state.doc.toString();
    const tick = isOnShow && this.#failure === undefined && make("span", { className: "solved" }, "✓ Solved");
    const back =
      solution !== undefined && !isOnShow && button("Back to your solution", () => this.#goBackTo(solution), "link");
    this.#verdict.replaceChildren(tick || (this.#failure ?? ""), " ", back || "");
  }

  async #run(limits: Limits, seed: string): Promise<void> {
    const [code, files] = [this.view.state.doc.toString(), readable()];
    run?.close();
    const own = new Run(this.#stage, { name: this.name, code, seed, files, args: [], limits });
    run = own;
    const ending = await own.ended;
    if (!this.exercise || ending === "stopped") return;
    const isAllRight = ending === "done" && own.isAllRight;
    this.#failure = isAllRight ? undefined : "";
    this.#showVerdict();
    if (!isAllRight) return;
    // The student may have changed the checks, so those of the exercise as it was set decide.
    const data: Files = files.map(([path, content]) => [nameOf(path), content]);
    const marked = await mark(examiner, { key: this.original, data, seed, seconds: limits.seconds }, code);
    if (marked && "paper" in marked && marked.isAllRight) storage.write(`solved/${this.exercise}`, code);
    else if (marked) this.#failure = "Not yet: the checks that the exercise came with do not pass.";
    this.#showVerdict();
    showContents();
  }
}

function exercisesOf({ id, html }: Chapter): string[] {
  return Array.from(html.matchAll(/data-kind="exercise"/g), (_, index) => `${id}/${index + 1}`);
}

function showContents(): void {
  const item = (lesson: Chapter): HTMLElement => {
    const all = exercisesOf(lesson);
    const solved = all.filter((exercise) => storage.read(`solved/${exercise}`) !== undefined).length;
    const score = make(
      "span",
      { className: solved === all.length ? "score solved" : "score" },
      `${solved} of ${all.length}`,
    );
    const link = make(
      "a",
      { href: `#course/${lesson.id}`, ariaCurrent: lesson.id === holder.dataset.id ? "page" : null },
      make("span", {}, lesson.title),
      score,
    );
    return make("li", {}, link);
  };
  byId("lessons", HTMLElement).replaceChildren(...built.lessons.map(item));
}

function catchUp(): void {
  for (const cell of cells) cell.catchUp();
  showContents();
}

export function showLesson(id: string | undefined): void {
  const wanted = id ?? holder.dataset.id ?? storage.read("lesson");
  const lesson = built.lessons.find((lesson) => lesson.id === wanted) ?? built.lessons[0];
  if (!lesson || holder.dataset.id === lesson.id) return;
  moveOn();
  storage.write("lesson", lesson.id);
  run?.close();
  for (const { view } of cells) view.destroy();
  cells = [];
  holder.dataset.id = lesson.id;
  holder.innerHTML = lesson.html;
  holder.prepend(make("h1", {}, lesson.title));
  const [exercises, solutions] = [exercisesOf(lesson), [...lesson.solutions]];
  // The student makes the output, after guessing at it.
  for (const shown of holder.querySelectorAll("pre[data-kind=output]")) shown.remove();
  for (const block of holder.querySelectorAll<HTMLElement>("pre[data-kind=dice], pre[data-kind=exercise]")) {
    const isExercise = block.dataset.kind === "exercise";
    const solution = isExercise && solutions.shift();
    const shown = solution && make("pre", {}, highlighted(solution.trimEnd()));
    const cell = new Cell(lesson.id, block.textContent, isExercise ? exercises.shift() : undefined);
    cells.push(cell);
    block.replaceWith(
      cell.element,
      ...(shown ? [make("details", { className: "solution" }, make("summary", {}, "A solution"), shown)] : []),
    );
  }
  focusable(holder.querySelectorAll("pre, table"));
  showContents();
  // On a phone it is the window that scrolls.
  for (const scrolled of [byId("course-view", HTMLElement), window]) scrolled.scrollTo(0, 0);
}

byId("clear-progress", HTMLElement).onclick = (): void => {
  const keys = ["exercise/", "solved/"].flatMap(storage.keysUnder);
  const cleared = keys.map((key) => [key, storage.read(key) ?? ""] as const);
  for (const key of keys) storage.remove(key);
  run?.close();
  for (const output of holder.querySelectorAll(".exercise .output")) output.replaceChildren();
  catchUp();
  offerUndo("Your answers and ticks are cleared.", () => {
    for (const [key, text] of cleared) if (storage.read(key) === undefined) storage.write(key, text);
    catchUp();
  });
};
storage.watch((key) => /^(exercise|solved)\//.test(key) && catchUp());
