// One run of a script, and of the entries that share its names. A seed fixes every roll, so a session whose Worker has
// been thrown away is made again by running its entries once more. The same goes for an entry that stopped to ask.

import { type Core, Lost, STACK_BYTES } from "./core.ts";
import { button, make } from "./dom.ts";
import type { Files, Limits, News, Notice, Outcome, Piece, Place, Requests } from "./protocol.ts";
import { Results } from "./results.ts";
import type { Controls, Ending } from "./status.ts";

/** A fifth of the command's budget keeps a too-large `exact` to seconds, on a school laptop too. */
export const USUAL: Limits = { budget: 0.2, seconds: 20, memoryBytes: 2 ** 30 };
export const HARDER: Limits = { budget: 1, seconds: 200, memoryBytes: 2 ** 31 };
/** The old output stays this long at most, so that a quick run replaces it without a flicker. */
export const MILLISECONDS_OF_OLD_OUTPUT = 200;

const LOSSES: Record<"stack" | "other", Pick<Notice, "message" | "hints" | "notes">> = {
  stack: {
    message: "this goes too deep for a browser",
    hints: ["a function that calls itself needs a case in which it stops; for a long job, use a loop"],
    notes: ["the `dice` command goes much deeper"],
  },
  other: { message: "this run needs more memory than the browser gives", hints: ["keep fewer values"], notes: [] },
};

/** What is run. */
export interface Setting {
  name: string;
  code: string;
  seed: string;
  files: Files;
  args: string[];
  limits: Limits;
}

/** Where it is run. A stage has one run at a time. */
export interface Stage {
  core: Core;
  controls: Controls;
  output: HTMLElement;
  goTo: (place: Place) => void;
  /** Runs the script as it now is, or else this entry, with the limits `HARDER`. */
  tryHarder: (entry?: string) => void;
}

type Entry = Omit<Requests["run"][0], "stackBytes">;

interface Job {
  entry: Entry;
  results: Results;
  /** The offset of the statement that it has come to. */
  statement?: number;
  settle: (ending: Ending) => void;
}

export function randomSeed(): string {
  return String(Math.floor(Math.random() * 1e6));
}

export class Run {
  names: string[] = [];
  /** No check of the latest entry is wrong or still to do. */
  isAllRight: boolean = false;
  /** Settles when the script is over. */
  readonly ended: Promise<Ending>;
  readonly #element = make("div", {});
  readonly #results: Results[] = [];
  readonly #history: Entry[] = [];
  readonly #width: number;
  readonly #timer = setTimeout(() => this.#reveal(), MILLISECONDS_OF_OLD_OUTPUT);
  /** Whether the Worker holds the session that the history makes. */
  #isLive = false;
  #job: Job | undefined;

  constructor(
    readonly stage: Stage,
    readonly setting: Setting,
    readonly onShow?: () => void,
  ) {
    this.#width = chartWidth(stage.output);
    this.ended = this.#begin({ ...setting.limits, code: setting.code, answers: [], isAtPrompt: false });
  }

  /** All that it has shown. */
  get pieces(): Piece[] {
    return this.#results.flatMap(({ pieces }) => pieces);
  }

  enter(code: string, limits: Limits): void {
    this.stop();
    this.#reveal();
    void this.#begin({ ...limits, code, answers: [], isAtPrompt: true });
    this.#element.lastElementChild?.scrollIntoView({ block: "nearest" });
  }

  stop(): void {
    if (!this.#job) return;
    this.#discardWorker();
    this.#job.results.stopped();
    this.#end(this.#job, "stopped", "Stopped");
  }

  /** Leaves the stage to another run. */
  close(): void {
    clearTimeout(this.#timer);
    this.stop();
  }

  #reveal(): void {
    if (this.#element.parentNode) return;
    clearTimeout(this.#timer);
    this.stage.output.replaceChildren(this.#element);
    this.onShow?.();
  }

  #discardWorker(): void {
    this.stage.core.stop();
    this.#isLive = false;
  }

  #begin(entry: Entry): Promise<Ending> {
    const results = new Results(this.setting.name, this.stage.goTo, entry.isAtPrompt ? entry.code : undefined);
    this.#results.push(results);
    this.#element.append(results.element);
    this.stage.controls.began();
    return new Promise((settle) => {
      const job: Job = { entry, results, settle };
      this.#job = job;
      this.#converse(job).catch((lost) => {
        if (!(lost instanceof Lost)) throw lost;
        if (lost.reason === "stopped") return;
        this.#isLive = false;
        this.#fail(job, [{ ...LOSSES[lost.reason], isWarning: false, excerpt: lineInProgress(job) }]);
      });
    });
  }

  async #converse(job: Job): Promise<void> {
    const { entry, results } = job;
    let outcome = await this.#attempt(job);
    while (outcome.question !== null) {
      this.#isLive = false;
      this.#reveal();
      entry.answers.push(await this.stage.controls.waitFor(results.ask(outcome.question)));
      outcome = await this.#attempt(job);
    }
    [this.names, this.isAllRight] = [outcome.names, outcome.isAllRight];
    // A Worker never gives memory back.
    if (outcome.wasCutShort || outcome.isOverLimit) this.#discardWorker();
    // An entry that fails has still used up rolls.
    else if (entry.isAtPrompt || outcome.errors.length === 0) this.#history.push(entry);
    if (outcome.errors.length === 0) {
      this.#reveal();
      if (entry.isAtPrompt) results.element.scrollIntoView({ block: "nearest" });
      return this.#end(job, "done");
    }
    const again = button("Try harder", () => this.stage.tryHarder(entry.isAtPrompt ? entry.code : undefined));
    const offer = outcome.isOverLimit && entry.budget < HARDER.budget;
    const errors = outcome.errors.map((error) => this.#explained(error));
    this.#fail(job, errors, offer ? make("p", {}, again, " with more time and memory") : undefined);
  }

  async #attempt(job: Job): Promise<Outcome> {
    const { core, controls } = this.stage;
    const hear = (news: News): void => {
      if (news.kind === "statement") job.statement = news.offset;
      job.results.hear(news);
      controls.hear(news);
    };
    job.results.clear();
    if (!this.#isLive) {
      const { seed, files, args } = this.setting;
      await core.ask("start", { seed, width: this.#width, args }, { files });
      for (const earlier of this.#history) await core.ask("run", { ...earlier, stackBytes: STACK_BYTES });
      this.#isLive = true;
    }
    return core.ask("run", { ...job.entry, stackBytes: STACK_BYTES }, { hear });
  }

  /** The core does not know that the script was cut short. */
  #explained(error: Notice): Notice {
    const [script] = this.#history;
    const name = /^`([\p{L}\d_]+)` is (not defined|read before)/u.exec(error.message)?.[1];
    const isScripts =
      name && new RegExp(`^(let|fn|die) [^=({]*(?<![\\p{L}\\d_])${name}(?![\\p{L}\\d_])`, "mu").test(this.setting.code);
    const wasWhole = script?.isAtPrompt === false && script.end === undefined;
    if (error.excerpt?.source !== "entry" || wasWhole || !isScripts) return error;
    const message = `\`${name}\` has no value, since the script did not get that far`;
    return { ...error, message, hints: ["run the script again, to its end"], notes: [] };
  }

  #fail(job: Job, errors: Notice[], offer?: HTMLElement): void {
    this.#reveal();
    const [first] = errors.map((error) => job.results.notice(error, offer));
    const excerpt = errors[0]?.excerpt;
    this.#end(job, "failed", excerpt?.source === "script" ? `Error on line ${excerpt.line}` : "Error");
    first?.scrollIntoView({ block: "nearest" });
  }

  #end({ entry, statement, settle }: Job, ending: Ending, summary?: string): void {
    if (ending !== "done" && !entry.isAtPrompt && statement !== undefined) {
      // The prompt gets the names that the script had made by then.
      this.#history.push({ ...entry, end: statement });
      this.#isLive = false;
    }
    this.#job = undefined;
    this.stage.controls.ended(ending, summary);
    settle(ending);
  }
}

/** All that is known of the place where a Worker was lost. */
function lineInProgress({ entry, statement }: Job): Notice["excerpt"] {
  const bytes = new TextEncoder().encode(entry.code);
  if (entry.isAtPrompt || statement === undefined || statement >= bytes.length) return null;
  const before = new TextDecoder().decode(bytes.subarray(0, statement));
  const [from, marked] = [before.length, /.{0,200}/.exec(entry.code.slice(before.length))?.[0] ?? ""];
  const place = { from, to: from + marked.length };
  return { source: "script", line: before.split("\n").length, parts: ["", marked, ""], place };
}

/** How wide a chart in `holder` should be drawn, for its lettering to match the page's. */
function chartWidth(holder: HTMLElement): number {
  const zoom = Number.parseFloat(getComputedStyle(document.documentElement).fontSize) / 16;
  return Math.round(Math.min(760, Math.max(300, (holder.clientWidth || innerWidth) / zoom - 32)));
}
