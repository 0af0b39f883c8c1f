// What the page asks of the core, and what comes back. `src/playground/` is the other side.

export interface Place {
  from: number;
  to: number;
}

export interface Problem {
  isWarning: boolean;
  message: string;
  hints: string[];
  place: Place;
}

export interface Topic {
  name: string;
  form: string;
  help: string;
  example: string;
  gives: string;
}

export interface Slider {
  name: string;
  place: Place;
  /** None if they cannot be told before the run. */
  stops: string[];
  position: number;
}

/** An error or a warning of a run. */
export interface Notice {
  isWarning: boolean;
  message: string;
  hints: string[];
  notes: string[];
  /** `parts` are the line before the place, at it and after it. */
  excerpt: { source: string; line: number; parts: [string, string, string]; place: Place } | null;
}

export interface Limits {
  budget: number;
  seconds: number;
  memoryBytes: number;
}

export interface Outcome {
  errors: Notice[];
  isOverLimit: boolean;
  /** No check is wrong or still to do. */
  isAllRight: boolean;
  /** A limit ended it, so it need not end at the same place another time. */
  wasCutShort: boolean;
  /** The prompt of an `input` that has no answer yet. */
  question: string | null;
  names: string[];
}

/** One thing that a run has shown, in each form in which it can be saved. */
export interface Piece {
  /** The offset of its statement, in bytes. */
  statement: number;
  /** The core has escaped all that a script supplies. */
  html: string;
  /** What a hand-out has in its place, if it has something else. */
  handout: string | null;
  text: string;
  /** A figure's data as CSV, or `false` if that is too long. */
  table: string | false | null;
}

export type News =
  | { kind: "output"; pieces: Piece[] }
  | { kind: "statement"; offset: number }
  | { kind: "estimate"; html: string }
  | { kind: "progress"; done: number; total: number }
  | { kind: "notice"; notice: Notice }
  | { kind: "answered"; question: string; answer: string };

/** One marked script, which only the core reads, or why there is none. */
export type Paper = unknown[] | { failure: string };

export interface Marks {
  html: string;
  csv: string;
  report: string;
  /** The questions that even an empty script gets right. */
  free: string[];
  /** The names that the key asks for and no script defines. */
  unknown: string[];
  /** The files that met a limit. */
  limited: string[];
}

/** For each request, its fields and its answer. */
export interface Requests {
  highlights: [{ code: string }, [length: number, style: string][]];
  problems: [{ code: string }, Problem[]];
  sliders: [{ code: string }, Slider[]];
  completions: [
    { code: string; offset: number; known: string[] },
    { from: number; options: { name: string; topic: Topic | null }[] },
  ];
  help: [{ code: string; offset: number }, { place: Place; topic: Topic | null } | null];
  unfinished: [{ code: string }, boolean];
  reference: [object, { title: string; topics: Topic[] }[]];
  examples: [object, [name: string, code: string][]];
  decode: [{ path: string }, { code: string } | { error: string }];
  start: [{ seed: string; width: number; args: string[] }, null];
  /** With `end`, it stops before the statement at that offset. */
  run: [Limits & { code: string; answers: string[]; isAtPrompt: boolean; stackBytes: number; end?: number }, Outcome];
  report: [
    { title: string; code: string; seed: string; isHandout: boolean; pieces: Pick<Piece, "statement" | "html">[] },
    string,
  ];
  /** The script is the file whose path is empty. It leaves out the statements at the offsets `givenUp`. */
  mark: [
    { key: string; seed: string; seconds: number; stackBytes: number; givenUp: number[] },
    { paper: Paper; isAllRight: boolean; isSpent: boolean } | { errors: Notice[] },
  ];
  marks: [
    { title: string; seed: string; blank: Paper; papers: { file: string; paper: Paper }[] },
    Marks | { errors: Notice[] },
  ];
}

export type Content = Blob | string;

export type Files = [path: string, content: Content][];

export type ToWorker = { module: WebAssembly.Module } | { request: string; files: Files | undefined };

export type FromWorker = { news: string } | { answer: string } | { crash: "stack" | "other" };
