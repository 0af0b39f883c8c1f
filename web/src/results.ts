// Shows what a run sends, and keeps it: whatever is saved is made from here, and needs no Worker.

import { announce } from "./banner.ts";
import { button, download, focusable, make, prose, sentence } from "./dom.ts";
import { addTips, standalone } from "./drawings.ts";
import { highlighted } from "./editor.ts";
import type { News, Notice, Piece, Place } from "./protocol.ts";

/** The output of one script, or of one entry at the prompt. */
export class Results {
  readonly element: HTMLElement = make("div", { className: "results" });
  pieces: Piece[] = [];
  readonly #estimate: HTMLElement = make("div", { className: "estimate", ariaHidden: "true" });

  /** `name` begins the names of the files that are saved. */
  constructor(
    readonly name: string,
    readonly goTo?: (place: Place) => void,
    readonly entry?: string,
  ) {}

  clear(): void {
    this.element.replaceChildren();
    this.pieces = [];
    if (this.entry) this.#note(make("p", { className: "entry" }, highlighted(this.entry)), "");
  }

  hear(news: News): void {
    if (news.kind === "output") {
      for (const piece of news.pieces) this.#add(piece, ...this.#output(piece));
    } else if (news.kind === "estimate") {
      this.#estimate.innerHTML = news.html;
      this.element.append(this.#estimate);
    } else if (news.kind === "notice") {
      this.notice(news.notice);
    } else if (news.kind === "answered") {
      this.#note(make("p", { className: "answered" }, `${news.question} `, make("b", {}, news.answer)), "");
    }
  }

  /** Whatever comes after an estimate takes its place. */
  #add(piece: Piece, ...nodes: Node[]): void {
    this.#estimate.remove();
    this.element.append(...nodes);
    this.pieces.push(piece);
  }

  /** Adds what the page itself has to say. */
  #note(element: Element, text: string, handout: string | null = null): void {
    this.#add({ statement: 0, html: `${element.outerHTML}\n`, handout, text, table: null }, element);
  }

  /** Keeps the estimate of a simulation that was under way. */
  stopped(): void {
    this.element.querySelector(".question")?.remove();
    for (const figure of this.#estimate.parentNode ? [...this.#estimate.children] : []) this.#note(figure, "");
    this.#note(make("p", { className: "stopped" }, "Stopped."), "Stopped.\n");
  }

  notice({ isWarning, message, hints, notes, excerpt }: Notice, offer?: Node): HTMLElement {
    const [before, marked, after] = excerpt?.parts ?? [];
    const file = excerpt && !["script", "key"].includes(excerpt.source) ? ` of ${excerpt.source}` : "";
    const line = excerpt && excerpt.source !== "entry" ? `Line ${excerpt.line}${file}` : "";
    const place = make("span", {}, line);
    const element = make(
      "div",
      { className: isWarning ? "notice warning" : "notice", role: isWarning ? "status" : "alert" },
      make("p", { className: "message" }, make("b", {}, isWarning ? "Warning: " : "Error: "), ...prose(message)),
      !!excerpt &&
        make("p", { className: "excerpt" }, line && place, make("code", {}, before, make("mark", {}, marked), after)),
      ...hints.map((hint) => make("p", { className: "hint" }, ...prose(sentence(hint)))),
      ...notes.map((note) => make("p", { className: "note" }, ...prose(sentence(note)))),
    );
    const text = `Error: ${message.replaceAll("\n", " ")}${line && ` (${line})`}\n`;
    this.#note(element, isWarning ? "" : text, isWarning ? "" : null);
    // Buttons are of no use in a report.
    const { goTo } = this;
    if (goTo && excerpt?.source === "script") place.replaceWith(button(line, () => goTo(excerpt.place), "link"));
    element.append(offer ?? "");
    return element;
  }

  /** Must be on show, to take the keyboard. */
  ask(question: string): Promise<string> {
    const input = make("input", { type: "text", autocomplete: "off" });
    const label = make("label", {}, make("span", {}, question || "Input:"), input);
    const form = make("form", { className: "question" }, label, make("button", {}, "Answer"));
    this.#estimate.remove();
    this.element.append(form);
    input.focus();
    return new Promise((resolve) => {
      form.onsubmit = (event): void => {
        event.preventDefault();
        resolve(input.value);
      };
    });
  }

  #output({ html, table }: Piece): Node[] {
    const holder = make("div", { innerHTML: html });
    addTips(holder);
    for (const figure of holder.querySelectorAll("figure")) {
      const [drawing, caption] = [figure.querySelector("svg"), figure.querySelector("figcaption")?.textContent];
      if (drawing) drawing.ariaLabel ||= caption || "A drawing";
      const name = caption ? `${this.name} - ${caption.slice(0, 60)}` : this.name;
      const saveTable = (): void =>
        table
          ? download(`${name}.csv`, table, "text/csv")
          : announce(...prose("This table is too large to save from the page. `dice run --format csv` writes it."));
      const tools = [
        table !== null && button("Save table", saveTable, "quiet"),
        !!drawing &&
          button("Save chart", () => download(`${name}.svg`, standalone(figure, drawing), "image/svg+xml"), "quiet"),
      ];
      if (tools.some(Boolean)) figure.append(make("p", { className: "downloads" }, ...tools));
    }
    focusable(holder.querySelectorAll("figure"));
    return [...holder.children];
  }
}
