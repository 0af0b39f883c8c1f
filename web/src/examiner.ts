// Marks one script by a key, whatever the script does to the Worker.

import { type Core, Lost, STACK_BYTES } from "./core.ts";
import type { Content, Files, Requests } from "./protocol.ts";

/**
 * A Worker's own stack is small, and only its overflowing shows how deep it goes. Under a limit that is tight enough,
 * the core sees the end first, and can go on to the script's other answers.
 */
const STACKS = [STACK_BYTES, 192_000, 96_000, 48_000, 24_000];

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
  let failure = "this is too deep or too large for a browser";
  for (const stackBytes of STACKS) {
    // The core stops a script and a key sooner, unless they are stuck inside one operation.
    const watchdog = setTimeout(() => {
      failure = "the timeout has passed";
      core.stop("other");
    }, 5000 * exam.seconds);
    const asked = core.ask("mark", { ...fields, stackBytes }, { files });
    const answer = await asked.catch((lost: Lost) => lost).finally(() => clearTimeout(watchdog));
    if (!(answer instanceof Lost)) {
      if ("paper" in answer && answer.isSpent) core.stop();
      return answer;
    }
    if (answer.reason === "stopped") return undefined;
    if (answer.reason === "other") break;
  }
  return { paper: { failure }, isAllRight: false, isSpent: false };
}
