// Shows what a run sends: output, figures with their downloads, errors, and questions.

import { built } from "./built.ts";
import { button, download, downloadCsv, focusable, make, prose, sentence } from "./dom.ts";
import { highlighted } from "./editor.ts";
import type { News, Notice, Place } from "./protocol.ts";

export interface Actions {
  /** Gives the CSV of a figure, if its run is still there. */
  table: (figure: number) => Promise<string | undefined>;
  goTo?: (place: Place) => void;
}

/** The output of one script, or of one entry at the prompt. */
export class Results {
  readonly element: HTMLElement = make("div", { className: "results" });
  readonly #estimate: HTMLElement = make("div", { className: "estimate", ariaHidden: "true" });

  constructor(
    readonly actions: Actions,
    readonly entry?: string,
  ) {
    this.clear();
  }

  clear(): void {
    this.element.replaceChildren(...(this.entry ? [make("p", { className: "entry" }, highlighted(this.entry))] : []));
  }

  hear(news: News): void {
    if (news.kind === "output") {
      this.add(...this.#output(news.html, news.table));
    } else if (news.kind === "verdict") {
      this.element.lastElementChild?.classList.add("check", news.verdict);
    } else if (news.kind === "estimate") {
      this.#estimate.innerHTML = news.html;
      this.element.append(this.#estimate);
    } else if (news.kind === "notice") {
      this.notice(news.notice);
    } else if (news.kind === "answered") {
      this.add(make("p", { className: "answered" }, `${news.question} `, make("b", {}, news.answer)));
    }
  }

  /** Whatever comes after an estimate takes its place. */
  add(...nodes: Node[]): void {
    this.#estimate.remove();
    this.element.append(...nodes);
  }

  /** Keeps the estimate of a simulation that was stopped. */
  keepEstimate(): void {
    this.#estimate.ariaHidden = null;
    this.element.append(...(this.#estimate.isConnected ? this.#estimate.children : []));
  }

  notice({ isWarning, message, hints, notes, excerpt }: Notice, ...more: Node[]): void {
    const [before, marked, after] = excerpt?.parts ?? [];
    const { goTo } = this.actions;
    const line = `Line ${excerpt?.line}`;
    const place =
      goTo && excerpt?.source === "script"
        ? button(line, () => goTo(excerpt.place), "link")
        : excerpt?.source !== "entry" && line;
    this.add(
      make(
        "div",
        { className: isWarning ? "notice warning" : "notice", role: isWarning ? "status" : "alert" },
        make("p", { className: "message" }, make("b", {}, isWarning ? "Warning: " : "Error: "), ...prose(message)),
        !!excerpt &&
          make("p", { className: "excerpt" }, place, make("code", {}, before, make("mark", {}, marked), after)),
        ...hints.map((hint) => make("p", { className: "hint" }, ...prose(sentence(hint)))),
        ...notes.map((note) => make("p", { className: "note" }, ...prose(sentence(note)))),
        ...more,
      ),
    );
  }

  /** The form goes once it is answered, or once `cancelled` settles. */
  ask(question: string, cancelled: Promise<never>): Promise<string> {
    const input = make("input", { type: "text", autocomplete: "off" });
    const label = make("label", {}, make("span", {}, question || "Input:"), input);
    const form = make("form", { className: "question" }, label, make("button", {}, "Answer"));
    this.add(form);
    const answered = new Promise<string>((resolve) => {
      form.onsubmit = (event): void => {
        event.preventDefault();
        resolve(input.value);
      };
    });
    setTimeout(() => input.focus());
    return Promise.race([answered, cancelled]).finally(() => form.remove());
  }

  #output(html: string, table: number | null): Node[] {
    const holder = make("div", { innerHTML: html });
    // The browser's own tip comes late, and never under a finger.
    for (const title of holder.querySelectorAll("svg title")) {
      title.parentElement?.setAttribute("data-tip", title.textContent);
      title.remove();
    }
    for (const drawing of holder.querySelectorAll("svg[role=img]:not([aria-label])")) {
      drawing.setAttribute(
        "aria-label",
        drawing.closest("figure")?.querySelector("figcaption")?.textContent || "A drawing",
      );
    }
    for (const figure of holder.querySelectorAll("figure")) {
      const drawing = figure.querySelector("svg");
      const saveTable = async (): Promise<void> => {
        const csv = await this.actions.table(table ?? 0);
        if (csv) downloadCsv("table.csv", csv);
      };
      const saveDrawing = (): void => download("chart.svg", standalone(figure), "image/svg+xml");
      const tools = [
        table !== null && button("Save table", saveTable, "quiet"),
        !!drawing && button("Save chart", saveDrawing, "quiet"),
      ];
      if (tools.some(Boolean)) figure.append(make("p", { className: "downloads" }, ...tools));
    }
    focusable(holder.querySelectorAll("figure"));
    return [...holder.children];
  }
}

/** A figure's drawing with its styles and its legend, which stand outside it on the page. */
function standalone(figure: HTMLElement): string {
  const drawing = figure.querySelector("svg")?.cloneNode(true);
  if (!(drawing instanceof SVGSVGElement)) return "";
  const add = (tag: string, attributes: Record<string, string | number>, text: string = ""): void => {
    const element = drawing.appendChild(document.createElementNS(drawing.namespaceURI, tag));
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
    element.textContent = text;
  };
  let { width, height } = drawing.viewBox.baseVal;
  for (const key of figure.querySelectorAll(".legend span")) {
    const sample = key.querySelector("svg")?.cloneNode(true);
    if (sample instanceof SVGSVGElement) {
      sample.setAttribute("x", "8");
      sample.setAttribute("y", String(height));
      drawing.append(sample);
    }
    add("text", { x: 46, y: height + 11, "font-family": "sans-serif", "font-size": 14 }, key.textContent);
    height += 22;
  }
  add("style", {}, `${built.reportStyles}svg { background: #fff; max-width: none; }`);
  drawing.setAttribute("viewBox", `0 0 ${width} ${height}`);
  drawing.setAttribute("height", String(height));
  return new XMLSerializer().serializeToString(drawing);
}

const tip: HTMLElement = document.body.appendChild(make("div", { className: "tip", hidden: true, ariaHidden: "true" }));

let [pointerX, pointerY] = [-1, -1];

function showTip(): void {
  const text = document.elementFromPoint(pointerX, pointerY)?.closest("[data-tip]")?.getAttribute("data-tip");
  tip.hidden = !text;
  if (!text) return;
  tip.textContent = text;
  tip.style.left = `${Math.max(4, Math.min(pointerX + 14, innerWidth - tip.offsetWidth - 8))}px`;
  tip.style.top = `${Math.max(4, pointerY - tip.offsetHeight - 10)}px`;
}

for (const type of ["pointermove", "pointerdown"] as const) {
  addEventListener(type, ({ clientX, clientY }) => {
    [pointerX, pointerY] = [clientX, clientY];
    showTip();
  });
}
addEventListener("scroll", showTip, true);
