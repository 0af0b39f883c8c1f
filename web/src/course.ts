// The lessons. Each block of code runs in place, and what a student types into an exercise is kept.

import { EditorView } from "@codemirror/view";
import { built, type Chapter } from "./built.ts";
import { button, byId, focusable, make } from "./dom.ts";
import { editing, highlighted, problems, replaceText } from "./editor.ts";
import { readable } from "./files.ts";
import { Results } from "./results.ts";
import { chartWidth, Runner, randomSeed } from "./runner.ts";
import { Controls } from "./status.ts";
import * as storage from "./storage.ts";

/** One Worker serves the whole course, and reports to whichever block was run last. */
let active: Controls | undefined;
const runner = new Runner({
  began: () => active?.began(),
  hear: (news) => active?.hear(news),
  ended: (ending) => active?.ended(ending),
});
let editors: EditorView[] = [];

function exercisesOf({ id, html }: Chapter): string[] {
  return Array.from(html.matchAll(/data-kind="exercise"/g), (_, index) => `${id}/${index + 1}`);
}

const isSolved = (exercise: string): boolean => storage.read(`solved/${exercise}`) !== undefined;

function showContents(current: Chapter): void {
  const item = (lesson: Chapter): HTMLElement => {
    const all = exercisesOf(lesson);
    const solved = all.filter(isSolved).length;
    const score = make(
      "span",
      { className: solved === all.length ? "score solved" : "score" },
      `${solved} of ${all.length}`,
    );
    const link = make(
      "a",
      { href: `#course/${lesson.id}`, ariaCurrent: lesson === current ? "page" : null },
      make("span", {}, lesson.title),
      score,
    );
    return make("li", {}, link);
  };
  byId("lessons", HTMLElement).replaceChildren(...built.lessons.map(item));
}

/** `exercise` names it in storage, if it is one. */
function cell(lesson: Chapter, original: string, exercise: string | undefined): HTMLElement {
  const [output, list] = [make("div", { className: "output" }), make("div", { className: "problems" })];
  const verdict = make(
    "span",
    { className: "solved", role: "status" },
    exercise && isSolved(exercise) ? "✓ Solved" : "",
  );
  const run = async (): Promise<void> => {
    runner.stop();
    await runner.idle;
    active = controls;
    const code = view.state.doc.toString();
    const table = (figure: number): Promise<string | undefined> | Promise<undefined> =>
      active === controls ? runner.export({ format: "csv", figure }) : run().then(() => table(figure));
    const results = new Results({ table });
    output.replaceChildren(results.element);
    const ending = await runner.script(
      code,
      { seed: randomSeed(), width: chartWidth(element), ...readable(code) },
      results,
    );
    if (!exercise || ending !== "done" || !runner.isAllRight) return;
    storage.write(`solved/${exercise}`, code);
    verdict.textContent = "✓ Solved";
    showContents(lesson);
  };
  const controls = new Controls(exercise ? "Check" : "Run", run, () => runner.stop());
  const saving = EditorView.updateListener.of(({ docChanged, state }) => {
    if (docChanged && exercise) storage.write(`exercise/${exercise}`, state.doc.toString());
  });
  const view: EditorView = new EditorView({
    doc: (exercise && storage.read(`exercise/${exercise}`)) ?? original,
    extensions: [editing({ label: exercise ? "Exercise" : "Code", run }), problems(list), saving],
  });
  editors.push(view);
  const reset = button("Start again", () => replaceText(view, original), "quiet");
  const bar = make("div", { className: "bar" }, controls.run, controls.stop, verdict, controls.status, reset);
  const element = make("div", { className: exercise ? "cell exercise" : "cell" }, view.dom, list, bar, output);
  return element;
}

export function showLesson(id: string | undefined): void {
  const wanted = id ?? storage.read("lesson");
  const lesson = built.lessons.find((lesson) => lesson.id === wanted) ?? built.lessons[0];
  const holder = byId("lesson", HTMLElement);
  if (!lesson || holder.dataset.id === lesson.id) return;
  storage.write("lesson", lesson.id);
  runner.stop();
  for (const editor of editors) editor.destroy();
  editors = [];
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
    block.replaceWith(
      cell(lesson, block.textContent, isExercise ? exercises.shift() : undefined),
      ...(shown ? [make("details", { className: "solution" }, make("summary", {}, "A solution"), shown)] : []),
    );
  }
  focusable(holder.querySelectorAll("pre, table"));
  showContents(lesson);
  byId("course-view", HTMLElement).scrollTo(0, 0);
}
