// The line under the output, whose entries share the script's names.

import { insertNewlineAndIndent } from "@codemirror/commands";
import { Prec } from "@codemirror/state";
import { EditorView, keymap, placeholder } from "@codemirror/view";
import { announce, moveOn } from "./banner.ts";
import { assistant, ignoreLoss } from "./core.ts";
import { make } from "./dom.ts";
import { editing } from "./editor.ts";

export function prompt(parent: HTMLElement, enter: (code: string) => void, known: () => string[]): void {
  const history: string[] = [];
  let recalled = 0;

  const text = (): string => view.state.doc.toString();
  const show = (insert: string): void =>
    view.dispatch({ changes: { from: 0, to: view.state.doc.length, insert }, selection: { anchor: insert.length } });

  /** Takes `code` off the front, and leaves what has been typed since. */
  const run = (code: string = text()): void => {
    if (!text().startsWith(code)) return;
    show(text().slice(code.length).trimStart());
    if (!code.trim()) return;
    recalled = history.push(code);
    moveOn();
    const reference = make("a", { href: "#reference" }, "Reference");
    if (!code.trimStart().startsWith(":")) enter(code);
    else announce("This prompt takes code, and none of the terminal's commands. For help, see the ", reference, ".");
  };

  const runIfWhole = (): boolean => {
    const code = text();
    view.dispatch({ selection: { anchor: code.length } });
    insertNewlineAndIndent(view);
    assistant.ask("unfinished", { code }).then((isUnfinished) => isUnfinished || run(code), ignoreLoss);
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
      // An open bracket is what says that more lines follow.
      editing({ label: "Prompt", run, known, closed: ['"'] }),
      placeholder("Try a line here, such as 4d6kh3"),
      EditorView.contentAttributes.of({ enterkeyhint: "go" }),
    ],
  });
}
