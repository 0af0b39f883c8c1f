// Unpacks the module and the page's code, which together would be too large as they are.

import { unpacked } from "./bytes.ts";
import { fromSevens } from "./sevens.ts";

function part(id: string): Promise<Uint8Array<ArrayBuffer>> {
  return unpacked(fromSevens(document.getElementById(id)?.textContent ?? ""));
}

const code = part("packed-code");
Object.assign(globalThis, { compiled: part("packed-module").then((bytes) => WebAssembly.compile(bytes)) });
void code.then((bytes) => {
  // The page's policy lets this run, since it names the hash of this very text.
  document.body.append(Object.assign(document.createElement("script"), { text: new TextDecoder().decode(bytes) }));
});
