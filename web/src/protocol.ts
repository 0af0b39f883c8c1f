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
  /** It had checks, and passed them all. */
  isAllRight: boolean;
  /** A limit ended it, so it need not end at the same place another time. */
  wasCutShort: boolean;
  /** The prompt of an `input` that has no answer yet. */
  question: string | null;
  names: string[];
}

/** The HTML is the core's own, which has escaped all that a script supplies. */
export type News =
  | { kind: "output"; html: string; table: number | null }
  /** Of the output just before it. */
  | { kind: "verdict"; verdict: string }
  | { kind: "estimate"; html: string }
  | { kind: "progress"; done: number; total: number }
  | { kind: "notice"; notice: Notice }
  | { kind: "answered"; question: string; answer: string };

/** One marked script, which only the core reads, or why there is none. */
export type Paper = unknown[] | { failure: string };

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
  start: [Limits & { seed: string; width: number; files: string[] }, null];
  run: [{ code: string; answers: string[]; isAtPrompt: boolean; stackBytes: number }, Outcome];
  export: [
    { format: "csv"; figure: number } | { format: "text" | "report" | "handout"; title: string; code: string },
    string,
  ];
  mark: [
    { key: string; script: string | null; data: string[]; stackBytes: number },
    { paper: Paper; isSpent: boolean } | { errors: Notice[] },
  ];
  marks: [
    { title: string; blank: Paper; papers: { file: string; paper: Paper }[] },
    /** `free` are the questions that even an empty script gets right. */
    { html: string; csv: string; report: string; free: string[] },
  ];
}

export type Files = Map<string, Uint8Array>;

export type ToWorker = { module: WebAssembly.Module } | { request: string; files: Files | undefined };

export type FromWorker = { news: string } | { answer: string } | { crash: "stack" | "other" };
