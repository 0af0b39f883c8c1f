// CodeMirror, with highlighting, completion, help and problems from the core.

import {
  acceptCompletion,
  autocompletion,
  type Completion,
  type CompletionContext,
  type CompletionResult,
  closeBrackets,
  closeBracketsKeymap,
  completionKeymap,
} from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { bracketMatching } from "@codemirror/language";
import { type Diagnostic, linter, lintKeymap } from "@codemirror/lint";
import { EditorState, type Extension, Prec, type Range, StateEffect, StateField, type Text } from "@codemirror/state";
import {
  activateHover,
  Decoration,
  type DecorationSet,
  EditorView,
  hoverTooltip,
  keymap,
  lineNumbers,
  type Tooltip,
  tooltips,
  ViewPlugin,
  type ViewUpdate,
} from "@codemirror/view";
import { assistant, ignoreLoss } from "./core.ts";
import { make, prose, sentence } from "./dom.ts";
import type { Problem, Topic } from "./protocol.ts";

export function topicCard({ form, help, example, gives }: Topic): HTMLElement {
  return make(
    "div",
    { className: "topic" },
    make("p", { className: "form" }, form),
    make("p", {}, ...prose(help)),
    make("p", { className: "example" }, make("code", {}, example), gives && " → ", gives && make("samp", {}, gives)),
  );
}

/** Code that is only to be read. It gains its colours in a moment. */
export function highlighted(code: string): HTMLElement {
  const element = make("code", {}, code);
  assistant.ask("highlights", { code }).then((pieces) => {
    let end = 0;
    const span = ([length, className]: [number, string]): HTMLElement => {
      end += length;
      return make("span", { className }, code.slice(end - length, end));
    };
    element.replaceChildren(...pieces.map(span));
  }, ignoreLoss);
  return element;
}

/** A browser takes many seconds to edit a line of thousands of spans. */
const LONGEST_COLORED_LINE = 1000;

const recolor = StateEffect.define<DecorationSet>();

const colors: StateField<DecorationSet> = StateField.define({
  create: (): DecorationSet => Decoration.none,
  update: (marks, change): DecorationSet =>
    change.effects.find((effect) => effect.is(recolor))?.value ?? marks.map(change.changes),
  provide: (field): Extension => EditorView.decorations.from(field),
});

/** Runs `work` on the text now and after each change, but never on two texts at once. */
export function onEachText(work: (view: EditorView, text: Text) => Promise<unknown>): Extension {
  return ViewPlugin.define((view) => {
    let isWorking = false;
    const catchUp = async (): Promise<void> => {
      if (isWorking) return;
      isWorking = true;
      for (let text: Text | undefined; text !== view.state.doc; ) {
        text = view.state.doc;
        await work(view, text).catch(ignoreLoss);
      }
      isWorking = false;
    };
    void catchUp();
    return { update: (update: ViewUpdate): unknown => update.docChanged && catchUp() };
  });
}

async function color(view: EditorView, text: Text): Promise<void> {
  const marks: Range<Decoration>[] = [];
  let at = 0;
  for (const [length, style] of await assistant.ask("highlights", { code: text.toString() })) {
    if (style && at - text.lineAt(at).from < LONGEST_COLORED_LINE)
      marks.push(Decoration.mark({ class: style }).range(at, at + length));
    at += length;
  }
  if (view.state.doc === text) view.dispatch({ effects: recolor.of(Decoration.set(marks)) });
}

async function complete(context: CompletionContext, known: string[]): Promise<CompletionResult | null> {
  const request = { code: context.state.doc.toString(), offset: context.pos, known };
  const found = await assistant.ask("completions", request).catch(ignoreLoss);
  // One letter is as often a whole name, or the `d` of a die.
  if (!found || (context.pos - found.from < 2 && !context.explicit)) return null;
  const option = ({ name, topic }: { name: string; topic: Topic | null }): Completion =>
    topic ? { label: name, info: () => topicCard(topic) } : { label: name, boost: 1 };
  return { from: found.from, options: found.options.map(option) };
}

const help: Extension = hoverTooltip(
  async (view, offset, side): Promise<Tooltip | null> => {
    const request = { code: view.state.doc.toString(), offset: Math.max(0, offset + Math.min(side, 0)) };
    const { place, topic } = (await assistant.ask("help", request).catch(ignoreLoss)) ?? {};
    return place && topic ? { pos: place.from, end: place.to, create: () => ({ dom: topicCard(topic) }) } : null;
  },
  { hideOnChange: true },
);

function advice({ message, hints }: Problem): HTMLElement {
  const lines = hints.map((hint) => make("p", { className: "hint" }, ...prose(sentence(hint))));
  return make("div", {}, make("p", {}, ...prose(sentence(message))), ...lines);
}

/** Underlines each problem, and lists the first few in `list`, where a finger or a keyboard needs no hover. */
export function problems(list: HTMLElement): Extension {
  const check = async (view: EditorView): Promise<Diagnostic[]> => {
    const text = view.state.doc;
    const found = (await assistant.ask("problems", { code: text.toString() }).catch(ignoreLoss)) ?? [];
    const row = (problem: Problem): HTMLElement => {
      const place = make("b", {}, `Line ${text.lineAt(problem.place.from).number}`);
      return make("div", { className: problem.isWarning ? "problem warning" : "problem" }, place, advice(problem));
    };
    list.replaceChildren(...found.slice(0, 2).map(row));
    return found.map((problem) => ({
      ...problem.place,
      severity: problem.isWarning ? "warning" : "error",
      message: problem.message,
      renderMessage: () => advice(problem),
    }));
  };
  return [linter(check, { delay: 400 }), keymap.of(lintKeymap), lineNumbers()];
}

export interface EditorSetup {
  label: string;
  run: () => unknown;
  /** Names from outside the text. */
  known?: () => string[];
}

/** Tab takes a completion, and otherwise leaves the editor, so that it is no trap for a keyboard. */
export function editing({ label, run, known = (): string[] => [] }: EditorSetup): Extension {
  const runs = (): boolean => {
    run();
    return true;
  };
  const explains = (view: EditorView): boolean => {
    activateHover(
      view,
      view.state.selection.main.head,
      view.state.wordAt(view.state.selection.main.head)?.from === view.state.selection.main.head ? 1 : -1,
    );
    return true;
  };
  return [
    Prec.highest(
      keymap.of([
        { key: "Mod-Enter", run: runs },
        { key: "Shift-Enter", run: runs },
        { key: "Tab", run: acceptCompletion },
        { key: "F1", run: explains },
        // Enter always ends a line: a beginner's own short name is often the start of a built-in's.
        ...completionKeymap.filter(({ key }) => key !== "Enter"),
      ]),
    ),
    keymap.of([...closeBracketsKeymap, ...defaultKeymap, ...historyKeymap]),
    history(),
    closeBrackets(),
    bracketMatching(),
    autocompletion({ override: [(context) => complete(context, known())], defaultKeymap: false, icons: false }),
    EditorState.languageData.of(() => [{ closeBrackets: { brackets: ["(", "[", "{", '"'] } }]),
    tooltips({ position: "fixed" }),
    help,
    colors,
    onEachText(color),
    EditorView.lineWrapping,
    EditorView.contentAttributes.of({ "aria-label": label, tabindex: "0" }),
  ];
}

export function replaceText(view: EditorView, text: string): void {
  view.dispatch({ changes: { from: 0, to: view.state.doc.length, insert: text } });
}
