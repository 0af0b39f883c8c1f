// A script in the fragment of an address. The format is a promise: see `docs/playground.md`.

import { fromBase64, packed, toBase64Url, unpacked } from "./bytes.ts";

export const MOST_SCRIPT_BYTES = 1_000_000;

export interface Shared {
  name: string;
  code: string;
  seed?: string | undefined;
}

export function isSeed(text: string): boolean {
  return /^\d{1,20}$/.test(text) && BigInt(text) < 2n ** 64n;
}

export async function toFragment({ name, code, seed }: Shared): Promise<string> {
  return `#${new URLSearchParams({ v: "1", name, ...(seed && { seed }), script: toBase64Url(await packed(code)) })}`;
}

/** Nothing for a fragment that is no link, and what is wrong for a link that cannot be read. */
export async function fromFragment(fragment: string): Promise<Shared | string | undefined> {
  const fields = new URLSearchParams(fragment.slice(1));
  // A link in a sentence often takes in the full stop or the bracket after it.
  const [version, script = "", seed = ""] = ["v", "script", "seed"].map(
    (name) => fields.get(name)?.match(/[\w\s/-]*/)?.[0],
  );
  if (version === undefined) return undefined;
  if (version !== "1") return "This link was made by a later version of the page.";
  try {
    const code = new TextDecoder().decode(await unpacked(fromBase64(script), MOST_SCRIPT_BYTES));
    return { name: fields.get("name")?.slice(0, 60) || "From a link", code, seed: isSeed(seed) ? seed : undefined };
  } catch {
    return "This link is cut short or damaged, or holds more than 1 MB. Ask for it again, and copy all of it.";
  }
}
