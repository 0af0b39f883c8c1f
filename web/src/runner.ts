// Runs a script, and then entries that share its names. A seed fixes every roll, so a session whose Worker has been
// thrown away is made again by running its entries once more. The same goes for an entry that stopped to ask.

import { Core, Lost } from "./core.ts";
import { announce, button, make } from "./dom.ts";
import type { Files, Limits, News, Notice, Outcome, Requests } from "./protocol.ts";
import type { Results } from "./results.ts";

/** A fifth of the command's budget keeps a too-large `exact` to seconds, on a school laptop too. */
const USUAL: Limits = { budget: 0.2, seconds: 20, memoryBytes: 2 ** 30 };
const HARDER: Limits = { ...USUAL, budget: 1, seconds: 200, memoryBytes: 2 ** 31 };
/** Half of what the module is linked with. */
export const STACK_BYTES = 8 << 20;
/** Only a Worker's own stack overflowing shows how deep it goes. Within this limit the core can name the line. */
export const SAFE_STACK_BYTES = 24_000;

const LOSSES: Record<"stack" | "other", [message: string, hint: string]> = {
  stack: [
    "this goes too deep for a browser",
    "write it as a loop or in shorter steps, or use the `dice` command, which goes much deeper",
  ],
  other: ["this run needs more memory than the browser gives", "keep fewer values at once"],
};

export interface Setting {
  seed: string;
  width: number;
  files: Files;
  /** What the script gets as `args`. */
  given: string[];
}

export interface Watcher {
  hear: (news: News) => void;
  /** How a run came out, once it is over. */
  ended: (ending: Ending) => void;
  began: () => void;
}

export type Ending = "done" | "failed" | "stopped";

type Entry = Omit<Requests["run"][0], "stackBytes">;

export function randomSeed(): string {
  return String(Math.floor(Math.random() * 1e6));
}

export class Runner {
  names: string[] = [];
  isAllRight: boolean = false;
  readonly #core = new Core();
  #setting: Setting = { seed: "0", width: 600, files: new Map(), given: [] };
  #limits: Limits = USUAL;
  #history: Entry[] = [];
  #isLive = false;
  /** Ends the run in progress. */
  #cancel: (() => void) | undefined;
  #latest: Promise<unknown> = Promise.resolve();

  constructor(readonly watcher: Watcher) {}

  stop(): void {
    this.#cancel?.();
  }

  /** Settles once nothing is running. */
  get idle(): Promise<unknown> {
    return this.#latest;
  }

  script(code: string, setting: Setting, results: Results): Promise<Ending> {
    return this.#next(results, { code, answers: [], isAtPrompt: false }, () => {
      [this.#setting, this.#limits, this.#history, this.#isLive, this.names] = [setting, USUAL, [], false, []];
    });
  }

  entry(code: string, results: Results): Promise<Ending> {
    return this.#next(results, { code, answers: [], isAtPrompt: true }, () => undefined);
  }

  /** The entries that the output comes from, as one text. */
  get code(): string {
    return this.#history.map(({ code }) => code.trimEnd()).join("\n");
  }

  async export(request: Requests["export"][0]): Promise<string | undefined> {
    if (this.#isLive && !this.#cancel) return this.#core.ask("export", request);
    announce("Only a run that has ended by itself can be saved. Run it again, and let it finish.");
    return undefined;
  }

  #next(results: Results, entry: Entry, prepare: () => void): Promise<Ending> {
    this.stop();
    const run: Promise<Ending> = this.#latest.then(async () => {
      if (this.#latest !== run) return "stopped";
      prepare();
      this.watcher.began();
      const cancelled = new Promise<never>((_, reject) => {
        this.#cancel = (): void => {
          this.#core.stop();
          reject(new Lost("stopped"));
        };
      });
      cancelled.catch(() => undefined);
      const ending = await this.#converse(results, entry, cancelled).catch((lost) => this.#explain(lost, results));
      this.#cancel = undefined;
      this.watcher.ended(ending);
      return ending;
    });
    this.#latest = run;
    return run;
  }

  async #converse(results: Results, entry: Entry, cancelled: Promise<never>): Promise<Ending> {
    let outcome = await this.#attempt(results, entry);
    while (outcome.question !== null) {
      this.#isLive = false;
      entry.answers.push(await results.ask(outcome.question, cancelled));
      outcome = await this.#attempt(results, entry);
    }
    [this.names, this.isAllRight] = [outcome.names, outcome.isAllRight];
    if (!outcome.wasCutShort && !outcome.isOverLimit) this.#history.push(entry);
    const tryHarder = (): unknown =>
      this.#next(results, entry, () => {
        [this.#limits, this.#isLive] = [HARDER, false];
      });
    const offer = make("p", {}, button("Try harder", tryHarder), " with more time and memory");
    for (const error of outcome.errors)
      results.notice(error, ...(outcome.isOverLimit && this.#limits.budget < 1 ? [offer] : []));
    if (outcome.wasCutShort || outcome.isOverLimit) {
      // A Worker never gives memory back.
      this.#core.stop();
      this.#isLive = false;
    }
    return outcome.errors.length > 0 ? "failed" : "done";
  }

  async #attempt(results: Results, entry: Entry, stackBytes: number = STACK_BYTES): Promise<Outcome> {
    const hear = (news: News): void => {
      results.hear(news);
      this.watcher.hear(news);
    };
    results.clear();
    try {
      if (!this.#isLive) {
        const { seed, width, files, given } = this.#setting;
        await this.#core.ask("start", { ...this.#limits, seed, width, files: given }, { files });
        for (const earlier of this.#history) await this.#core.ask("run", { ...earlier, stackBytes: STACK_BYTES });
        this.#isLive = true;
      }
      return await this.#core.ask("run", { ...entry, stackBytes }, { hear });
    } catch (lost) {
      this.#isLive = false;
      if (!(lost instanceof Lost && lost.reason === "stack" && stackBytes > SAFE_STACK_BYTES)) throw lost;
      const outcome = await this.#attempt(results, entry, SAFE_STACK_BYTES);
      for (const error of outcome.errors) error.notes = [LOSSES.stack.join(": ")];
      return { ...outcome, wasCutShort: true };
    }
  }

  #explain(lost: unknown, results: Results): Ending {
    if (!(lost instanceof Lost)) throw lost;
    this.#isLive = false;
    if (lost.reason === "stopped") {
      results.keepEstimate();
      results.add(make("p", { className: "stopped" }, "Stopped."));
      return "stopped";
    }
    const [message, hint] = LOSSES[lost.reason];
    results.notice({ isWarning: false, message, hints: [hint], notes: [], excerpt: null } satisfies Notice);
    return "failed";
  }
}

/** How wide a chart in `holder` should be drawn, for its lettering to match the page's. */
export function chartWidth(holder: HTMLElement): number {
  const zoom = Number.parseFloat(getComputedStyle(document.documentElement).fontSize) / 16;
  return Math.round(Math.min(760, Math.max(300, (holder.clientWidth || innerWidth) / zoom - 32)));
}
