// All that belongs to one script in this tab: its editor with its undo history, its problems and its sliders.
// Nothing here is handed on to another script, so a late answer or an old handler can touch only its own.

import { EditorView } from "@codemirror/view";
import { make } from "./dom.ts";
import { editing, follow, onEdit, problems } from "./editor.ts";
import * as scripts from "./scripts.ts";
import { sliders } from "./sliders.ts";

export interface Listener {
  run: () => void;
  edited: () => void;
  slid: () => void;
}

export class Sheet {
  readonly view: EditorView;
  readonly problems: HTMLElement = make("div", {});
  readonly sliders: HTMLElement = make("div", { className: "sliders" });
  /** Serves while storage has none: before the first change, and after another tab has deleted it. */
  #known: scripts.Script;

  constructor(script: scripts.Script, { run, edited, slid }: Listener) {
    this.#known = script;
    const saving = onEdit((code) => {
      this.change({ code });
      edited();
    });
    const extensions = [
      editing({ label: "Script", run }),
      problems(this.problems),
      sliders(this.sliders, slid),
      saving,
    ];
    this.view = new EditorView({ doc: script.code, extensions });
  }

  get script(): scripts.Script {
    this.#known = scripts.load(this.#known.key) ?? this.#known;
    return { ...this.#known, code: this.view.state.doc.toString() };
  }

  /** Writes these fields alone, as another tab may have changed the others. Says whether they will be kept. */
  change(fields: Partial<scripts.Script>): boolean {
    this.#known = { ...(scripts.load(this.#known.key) ?? this.script), ...fields };
    return scripts.save(this.#known);
  }

  /** Shows what another tab has written. */
  catchUp(): void {
    this.#known = scripts.load(this.#known.key) ?? this.script;
    follow(this.view, this.#known.code);
  }
}
