// Messages at the top of the page.

import { button, byId, type Child, make } from "./dom.ts";

const banner = byId("banner", HTMLElement);

/** Stays until it is dismissed, or its owner removes it. */
export function pin(...message: Child[]): HTMLElement {
  const dismiss = button("Dismiss", () => line.remove(), "quiet");
  const line: HTMLElement = make("div", {}, make("div", {}, ...message), dismiss);
  banner.appendChild(line).scrollIntoView({ block: "nearest" });
  return line;
}

/** Tells of what the user has just done, and goes with the next `moveOn`. */
export function announce(...message: Child[]): void {
  pin(...message).className = "passing";
}

/** The user has done something else, after which no announcement need still be true. */
export function moveOn(): void {
  for (const line of banner.querySelectorAll(".passing")) line.remove();
}

export function offerUndo(done: string, undo: () => void): void {
  const choose = (): void => {
    line.remove();
    undo();
  };
  const line: HTMLElement = pin(`${done} `, button("Undo", choose, "link"));
}
