// The core in a Worker, which can be thrown away at any moment and starts again when next asked.

import { built } from "./built.ts";
import type { Files, FromWorker, News, Requests, ToWorker } from "./protocol.ts";

/** Half of what the module is linked with. */
export const STACK_BYTES = 8 << 20;

/** Why a request will never be answered. */
export class Lost extends Error {
  constructor(readonly reason: "stopped" | "stack" | "other") {
    super(reason);
  }
}

interface Waiting {
  resolve: (answer: never) => void;
  reject: (lost: Lost) => void;
  hear: ((news: News) => void) | undefined;
}

/** From `loader.ts`. */
declare const compiled: Promise<WebAssembly.Module>;
const workerUrl: string = URL.createObjectURL(new Blob([built.worker], { type: "text/javascript" }));

export class Core {
  #worker: Promise<Worker> | undefined;
  #waiting: Waiting[] = [];

  ask<Name extends keyof Requests>(
    ask: Name,
    fields: Requests[Name][0],
    { files, hear }: { files?: Files; hear?: (news: News) => void } = {},
  ): Promise<Requests[Name][1]> {
    this.#worker ??= this.#spawn(this.#waiting);
    const message: ToWorker = { request: JSON.stringify({ ask, ...fields }), files };
    this.#worker.then(
      (worker) => worker.postMessage(message),
      () => this.stop("other"),
    );
    return new Promise((resolve, reject) => this.#waiting.push({ resolve, reject, hear }));
  }

  stop(reason: Lost["reason"] = "stopped"): void {
    this.#worker?.then(
      (worker) => worker.terminate(),
      () => undefined,
    );
    for (const { reject } of this.#waiting.splice(0)) reject(new Lost(reason));
    [this.#worker, this.#waiting] = [undefined, []];
  }

  async #spawn(waiting: Waiting[]): Promise<Worker> {
    const worker = new Worker(workerUrl);
    worker.postMessage({ module: await compiled } satisfies ToWorker);
    worker.onmessage = ({ data }: MessageEvent<FromWorker>): void => {
      if ("news" in data) waiting[0]?.hear?.(JSON.parse(data.news));
      else if ("answer" in data) waiting.shift()?.resolve(JSON.parse(data.answer) as never);
      else if (waiting === this.#waiting) this.stop(data.crash);
    };
    return worker;
  }
}

/** Serves the editors, so that a long run never holds up typing. */
export const assistant: Core = new Core();

/** For an answer that the page can do without. */
export function ignoreLoss(error: unknown): undefined {
  if (!(error instanceof Lost)) throw error;
  return undefined;
}
