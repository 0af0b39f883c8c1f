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
import { bracketMatching, type IndentContext, indentOnInput, indentService } from "@codemirror/language";
import { type Diagnostic, linter, lintKeymap } from "@codemirror/lint";
import {
  EditorState,
  type Extension,
  Prec,
  type Range,
  StateEffect,
  StateField,
  type Text,
  Transaction,
} from "@codemirror/state";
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
import { readable } from "./files.ts";
import type { Place, Problem, Topic } from "./protocol.ts";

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

const recheck = StateEffect.define<null>();
const isRecheck = ({ transactions }: ViewUpdate): boolean =>
  transactions.some(({ effects }) => effects.some((effect) => effect.is(recheck)));

/** The files that the text reads may have changed. */
export function lookAgain(view: EditorView): void {
  view.dispatch({ effects: recheck.of(null) });
}

/** Runs `work` on the text now and after each change, but never on two texts at once. */
export function onEachText(work: (view: EditorView, text: Text) => Promise<unknown>): Extension {
  return ViewPlugin.define((view) => {
    let [isWorking, isBehind] = [false, false];
    const catchUp = async (): Promise<void> => {
      isBehind = true;
      if (isWorking) return;
      for (isWorking = true; isBehind; ) {
        isBehind = false;
        await work(view, view.state.doc).catch(ignoreLoss);
      }
      isWorking = false;
    };
    void catchUp();
    return { update: (update: ViewUpdate): unknown => (update.docChanged || isRecheck(update)) && catchUp() };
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
    const asked = assistant.ask("problems", { code: text.toString() }, { files: readable() });
    const found = (await asked.catch(ignoreLoss)) ?? [];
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
  return [linter(check, { delay: 400, needsRefresh: isRecheck }), keymap.of(lintKeymap), lineNumbers()];
}

/** A line stands one step in from a bracket that ends the line above, and a closing bracket one step out. */
function indentation(context: IndentContext, start: number): number {
  let above = context.lineAt(Math.max(0, context.simulatedBreak === start ? start : start - 1), -1);
  while (!above.text.trim() && above.from > 0) above = context.lineAt(above.from - 1);
  const opens = /[{[(]\s*(#[^"]*)?$/.test(above.text) && !/^\s*#/.test(above.text);
  const closes = /^\s*[}\])]/.test(context.textAfterPos(start));
  const depth = context.countColumn(above.text, above.text.search(/\S|$/));
  return Math.max(0, depth + context.unit * (Number(opens) - Number(closes)));
}

export interface EditorSetup {
  label: string;
  run: () => unknown;
  /** Names from outside the text. */
  known?: () => string[];
  /** The brackets that close themselves, if not all. */
  closed?: string[];
}

/** Tab takes a completion, and otherwise leaves the editor, so that it is no trap for a keyboard. */
export function editing({ label, run, known = (): string[] => [], closed }: EditorSetup): Extension {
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
    indentService.of(indentation),
    indentOnInput(),
    EditorState.languageData.of(() => [
      { closeBrackets: { brackets: closed ?? ["(", "[", "{", '"'] }, indentOnInput: /^\s*[}\])]$/ },
    ]),
    tooltips({ position: "fixed" }),
    help,
    colors,
    onEachText(color),
    EditorView.lineWrapping,
    EditorView.contentAttributes.of({ "aria-label": label, tabindex: "0" }),
  ];
}

/** Tells of the user's own changes, and not of those that `follow` makes. */
export function onEdit(edited: (text: string) => void): Extension {
  return EditorView.updateListener.of(({ transactions, state }) => {
    if (transactions.some((change) => change.docChanged && !change.annotation(Transaction.remote)))
      edited(state.doc.toString());
  });
}

/** Shows a text from elsewhere. Only what differs is changed, so that the cursor and the undo history hold. */
export function follow(view: EditorView, text: string): void {
  const old = view.state.doc.toString();
  const most = Math.min(old.length, text.length);
  let [from, after] = [0, 0];
  while (from < most && old[from] === text[from]) from++;
  while (from + after < most && old.at(-1 - after) === text.at(-1 - after)) after++;
  view.dispatch({
    changes: { from, to: old.length - after, insert: text.slice(from, text.length - after) },
    annotations: [Transaction.remote.of(true), Transaction.addToHistory.of(false)],
  });
}

export function select(view: EditorView, { from, to }: Place): void {
  const end = view.state.doc.length;
  view.dispatch({ selection: { anchor: Math.min(from, end), head: Math.min(to, end) }, scrollIntoView: true });
  view.focus();
}

export function replaceText(view: EditorView, text: string): void {
  view.dispatch({ changes: { from: 0, to: view.state.doc.length, insert: text } });
}
