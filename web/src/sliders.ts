// A control for each slider of a script. Moving one rewrites its number in the editor.

import { type Extension, Transaction } from "@codemirror/state";
import { EditorView } from "@codemirror/view";
import { assistant } from "./core.ts";
import { make, prose } from "./dom.ts";
import { onEachText } from "./editor.ts";
import { readable } from "./files.ts";
import type { Slider } from "./protocol.ts";

const MOVE = "input.slider";
const UNKNOWN = "needs values and a start among them that are known before the run, as in `slider(1..100, 23)`.";

export function sliders(parent: HTMLElement, moved: () => void): Extension {
  const [holder, refusals] = [make("div", {}), make("div", {})];
  parent.append(holder, refusals);
  let current: Slider[] = [];
  /** Whether `current` is of the text as it stands. After other edits, a place may no longer be a slider's. */
  let isCurrent = false;

  const control = (view: EditorView, index: number): HTMLElement => {
    const input = make("input", { type: "range", min: "0" });
    input.oninput = (): void => {
      const slider = current[index];
      const insert = slider?.stops[input.valueAsNumber];
      if (!slider || !insert || !isCurrent) return;
      slider.position = input.valueAsNumber;
      view.dispatch({ changes: { ...slider.place, insert }, userEvent: MOVE });
      show(view);
      moved();
    };
    return make("label", { className: "slider" }, make("code"), input, make("span"));
  };

  // In place, as a new control would drop the pointer that is dragging it.
  const show = (view: EditorView): void => {
    while (holder.children.length > current.length) holder.lastChild?.remove();
    for (const [index, { name, stops, position }] of current.entries()) {
      const [title, input, value] = (holder.children[index] ?? holder.appendChild(control(view, index))).children;
      Object.assign(title ?? {}, { textContent: name });
      Object.assign(input ?? {}, {
        max: stops.length - 1,
        value: position,
        ariaValueText: stops[position],
        ariaLabel: name,
      });
      Object.assign(value ?? {}, { textContent: stops[position] });
    }
  };

  let isMove = false;
  const follow = EditorView.updateListener.of(({ changes }) => {
    for (const { place } of current)
      [place.from, place.to] = [changes.mapPos(place.from, -1), changes.mapPos(place.to, 1)];
  });
  const classify = EditorView.updateListener.of(({ docChanged, transactions }) => {
    if (!docChanged) return;
    isMove = transactions.every((change) => change.annotation(Transaction.userEvent) === MOVE);
    isCurrent &&= isMove;
  });
  const find = onEachText(async (view, text) => {
    const found = await assistant.ask("sliders", { code: text.toString() }, { files: readable() });
    if (view.state.doc !== text) return;
    // A slider that is being moved keeps its stops, which would otherwise shift under the pointer.
    const steady = (slider: Slider, index: number): Slider => {
      const { stops = [] } = current[index] ?? {};
      const ends = (list: string[]): string => `${list[0]} ${list.at(-1)}`;
      const position = stops.indexOf(slider.stops[slider.position] ?? "");
      return isMove && position >= 0 && ends(stops) === ends(slider.stops) ? { ...slider, stops, position } : slider;
    };
    [current, isCurrent] = [found.filter(({ stops }) => stops.length > 0).map(steady), true];
    const refusal = ({ place }: Slider): HTMLElement =>
      make("p", {}, `The slider on line ${text.lineAt(place.from).number} `, ...prose(UNKNOWN));
    refusals.replaceChildren(
      ...found
        .filter(({ stops }) => stops.length === 0)
        .slice(0, 3)
        .map(refusal),
    );
    show(view);
  });
  return [follow, classify, find];
}
