// Marks one script by a key, whatever the script does to the Worker.

import { type Core, Lost, STACK_BYTES } from "./core.ts";
import type { Content, Files, News, Requests } from "./protocol.ts";

/**
 * A Worker's own stack is small, and only its overflowing shows how deep it goes. Under a limit that is tight enough,
 * the core sees the end first, and can go on to the script's other answers.
 */
const STACKS = [STACK_BYTES, 192_000, 96_000, 48_000, 24_000];
/** Statements of one script that may each cost a Worker. */
const MOST_GIVEN_UP = 3;

export interface Exam {
  key: string;
  data: Files;
  seed: string;
  /** For the script, and again for the key. */
  seconds: number;
}

/** Without a script it tries the key out. Gives nothing if `core` is stopped. */
export async function mark(core: Core, exam: Exam, script?: Content): Promise<Requests["mark"][1] | undefined> {
  const { data, ...fields } = exam;
  const files: Files = script === undefined ? data : [...data, ["", script]];
  const [stacks, givenUp] = [[...STACKS], [] as number[]];
  for (let stackBytes = stacks.shift(); stackBytes && givenUp.length <= MOST_GIVEN_UP; ) {
    let reached: number | undefined;
    const hear = (news: News): void => {
      if (news.kind === "statement") reached = news.offset;
    };
    // The core stops a script and a key sooner, unless they are stuck inside one operation.
    const watchdog = setTimeout(() => core.stop("other"), 5000 * exam.seconds);
    const asked = core.ask("mark", { ...fields, stackBytes, givenUp }, { files, hear });
    const answer = await asked.catch((lost: Lost) => lost).finally(() => clearTimeout(watchdog));
    if (!(answer instanceof Lost)) {
      if ("paper" in answer && answer.isSpent) core.stop();
      return answer;
    }
    if (answer.reason === "stopped") return undefined;
    if (answer.reason === "stack" && stacks.length > 0) stackBytes = stacks.shift();
    else if (reached === undefined) break;
    else givenUp.push(reached);
  }
  return {
    paper: { failure: "this is too slow, too deep or too large for a browser" },
    isAllRight: false,
    isSpent: false,
  };
}
