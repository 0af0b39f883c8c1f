// Holds one instance of the core, and answers requests in order.

import { Interpreter, initSync } from "../target/bindings/dice_web.js";
import { meant } from "./paths.ts";
import type { Files, FromWorker, ToWorker } from "./protocol.ts";

declare const FileReaderSync: new () => { readAsArrayBuffer(blob: Blob): ArrayBuffer };

let interpreter: Interpreter | undefined;
let files: Files = [];

const post = (message: FromWorker): void => postMessage(message);

/** Throws the reason as text, for the core to put into its error. */
function file(wanted: string): Uint8Array {
  const found = meant(wanted, files);
  const content = found[0]?.[1];
  if (content === undefined) throw "there is no such file";
  if (found.length > 1) throw `it could be ${found.map(([path]) => `"${path}"`).join(" or ")}`;
  if (typeof content === "string") return new TextEncoder().encode(content);
  return new Uint8Array(new FileReaderSync().readAsArrayBuffer(content));
}

// The module imports these two by name.
Object.assign(globalThis, { page: { send: (news: string): void => post({ news }), file } });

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
