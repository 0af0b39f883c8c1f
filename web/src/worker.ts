// Holds one instance of the core, and answers requests in order.

import { Interpreter, initSync } from "../target/bindings/dice_web.js";
import type { Files, FromWorker, ToWorker } from "./protocol.ts";

let interpreter: Interpreter | undefined;
let files: Files = new Map();

const post = (message: FromWorker): void => postMessage(message);

// The module imports these two by name.
Object.assign(globalThis, {
  page: {
    send: (news: string): void => post({ news }),
    // A dropped file has no folder.
    file: (path: string): Uint8Array | undefined => files.get(path) ?? files.get(path.replace(/.*[/\\]/, "")),
  },
});

addEventListener("message", ({ data }: MessageEvent<ToWorker>) => {
  try {
    if ("module" in data) {
      initSync(data);
      interpreter = new Interpreter();
    } else if (interpreter) {
      files = data.files ?? files;
      post({ answer: interpreter.answer(data.request) });
    }
  } catch (error) {
    // An instance that has trapped is unsound.
    interpreter = undefined;
    post({ crash: /call stack|recursion/i.test(String(error)) ? "stack" : "other" });
  }
});
