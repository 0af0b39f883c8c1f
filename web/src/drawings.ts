// What the page adds to the core's drawings: tips, and a copy that stands by itself.

import { built } from "./built.ts";
import { make } from "./dom.ts";

/** Of a line of words in a saved drawing, in pixels. */
const [LETTER_WIDTH, LINE_HEIGHT] = [7.5, 20];

/** A figure's drawing with its styles, its title, its legend and its notes, which stand outside it on the page. */
export function standalone(figure: HTMLElement, drawing: SVGSVGElement): string {
  const element = (tag: string, attributes: Record<string, string | number>, text: string = ""): Element => {
    const made = document.createElementNS(drawing.namespaceURI, tag);
    for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, String(value));
    made.textContent = text;
    return made;
  };
  const width = Math.max(drawing.viewBox.baseVal.width, 300);
  const whole = element("svg", { width, "font-family": "sans-serif", "font-size": 14 });
  let height = 4;
  const place = (picture: Element, x: number): void => {
    const moved = whole.appendChild(element("g", { transform: `translate(${x} ${height + 4})` }));
    moved.append(picture.cloneNode(true));
  };
  const write = (words: string, x: number, weight: string = "normal"): void => {
    const letters = Math.floor((width - x) / LETTER_WIDTH);
    for (const line of words.match(new RegExp(`\\S.{0,${letters - 1}}(?=\\s|$)|\\S{1,${letters}}`, "gu")) ?? []) {
      height += LINE_HEIGHT;
      whole.append(element("text", { x, y: height - 4, "font-weight": weight }, line));
    }
  };
  write(figure.querySelector("figcaption")?.textContent ?? "", 8, "bold");
  place(drawing, 0);
  height += drawing.viewBox.baseVal.height + 4;
  for (const sample of figure.querySelectorAll(".legend svg")) {
    place(sample, 8);
    write(sample.parentElement?.textContent ?? "", 46);
  }
  for (const note of figure.querySelectorAll(".note, .result")) write(note.textContent, 8);
  whole.append(
    element("style", {}, `${built.reportStyles}svg { background: #fff; max-width: none; height: revert-layer; }`),
  );
  whole.setAttribute("viewBox", `0 0 ${width} ${height + 8}`);
  whole.setAttribute("height", String(height + 8));
  return new XMLSerializer().serializeToString(whole);
}

/** The browser's own tip comes late, and never under a finger. */
export function addTips(holder: HTMLElement): void {
  for (const title of holder.querySelectorAll("svg title")) {
    title.parentElement?.setAttribute("data-tip", title.textContent);
    title.remove();
  }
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
