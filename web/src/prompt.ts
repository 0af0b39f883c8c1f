// The line under the output, whose entries share the script's names.

import { insertNewlineAndIndent } from "@codemirror/commands";
import { Prec } from "@codemirror/state";
import { EditorView, keymap, placeholder } from "@codemirror/view";
import { assistant, ignoreLoss } from "./core.ts";
import { editing } from "./editor.ts";

export function prompt(parent: HTMLElement, enter: (code: string) => void, known: () => string[]): void {
  const history: string[] = [];
  let recalled = 0;

  const show = (insert: string): void =>
    view.dispatch({ changes: { from: 0, to: view.state.doc.length, insert }, selection: { anchor: insert.length } });

  const run = (): void => {
    const code = view.state.doc.toString();
    if (!code.trim()) return;
    recalled = history.push(code);
    show("");
    enter(code);
  };

  const runIfWhole = (): boolean => {
    assistant
      .ask("unfinished", { code: view.state.doc.toString() })
      .then((isUnfinished) => (isUnfinished ? insertNewlineAndIndent(view) : run()), ignoreLoss);
    return true;
  };

  const recall = (step: -1 | 1): boolean => {
    const { doc, selection } = view.state;
    const isAtEdge = doc.lineAt(selection.main.head).number === (step < 0 ? 1 : doc.lines);
    if (!isAtEdge || recalled + step < 0 || recalled + step > history.length) return false;
    recalled += step;
    show(history[recalled] ?? "");
    return true;
  };

  const keys = keymap.of([
    { key: "Enter", run: runIfWhole },
    { key: "ArrowUp", run: () => recall(-1) },
    { key: "ArrowDown", run: () => recall(1) },
  ]);
  const view: EditorView = new EditorView({
    parent,
    extensions: [
      Prec.high(keys),
      editing({ label: "Prompt", run, known }),
      placeholder("Try a line here, such as 4d6kh3"),
      EditorView.contentAttributes.of({ enterkeyhint: "go" }),
    ],
  });
}
