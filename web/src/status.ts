// The Run and Stop buttons of one place that runs code, and the line that says how the run is going.

import { button, make } from "./dom.ts";
import type { News } from "./protocol.ts";

export type Ending = "done" | "failed" | "stopped";

const SECONDS_UNTIL_DOUBT = 3;

export class Controls {
  readonly run: HTMLButtonElement;
  readonly stop: HTMLButtonElement;
  readonly status: HTMLElement = make("p", { className: "status" });
  #started = 0;
  /** What the run is doing, if that is known. */
  #doing = "";
  #timer = 0;

  constructor(label: string, run: () => unknown, stop: () => unknown) {
    this.run = button(label, run, "primary");
    this.run.title = "Ctrl+Enter";
    this.stop = Object.assign(button("Stop", stop), { disabled: true });
  }

  began(): void {
    [this.#started, this.#doing, this.stop.disabled] = [performance.now(), "", false];
    [this.status.dataset.state, this.status.textContent] = ["running", ""];
    this.#timer = window.setInterval(() => this.#tick(), 200);
  }

  hear(news: News): void {
    if (news.kind !== "progress") return;
    const { done, total } = news;
    this.#doing = done < total ? `${Math.floor((100 * done) / total)}% of ${total.toLocaleString("en")} trials` : "";
  }

  /** The time that the user takes is not the run's. */
  async waitFor(answer: Promise<string>): Promise<string> {
    this.#doing = "Waiting for an answer";
    await answer;
    [this.#started, this.#doing] = [performance.now(), ""];
    return answer;
  }

  ended(ending: Ending, summary?: string): void {
    clearInterval(this.#timer);
    if (document.activeElement === this.stop) this.run.focus();
    this.stop.disabled = true;
    this.status.dataset.state = ending;
    const seconds = this.#seconds();
    this.status.textContent = summary ?? (seconds >= 1.5 ? `Took ${seconds.toFixed(1)} s` : "");
  }

  #seconds(): number {
    return (performance.now() - this.#started) / 1000;
  }

  #tick(): void {
    const seconds = Math.floor(this.#seconds());
    const doubt = seconds < SECONDS_UNTIL_DOUBT ? "Running…" : `Still running after ${seconds} s. Can every loop end?`;
    this.status.textContent = this.#doing || doubt;
  }
}
