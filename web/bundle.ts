// Puts the module, the code, the styles and the docs into one file, `dist/dice.html`. `web/build` runs it.

import { createHash } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename } from "node:path";
import { deflateSync } from "node:zlib";
import { buildSync } from "esbuild";
import { Marked, type Tokens } from "marked";
import type { Built, Chapter } from "./src/built.ts";
import { toSevens } from "./src/sevens.ts";

const MOST_BYTES = 2_900_000;

const read = (path: string): string => readFileSync(path, "utf8");
const escaped = (text: string): string => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;");

function bundled(entry: string, define: Record<string, string> = {}): string {
  const options = { bundle: true, minify: true, write: false, outdir: "dist", charset: "utf8" } as const;
  const { outputFiles } = buildSync({ ...options, entryPoints: [entry], define, loader: { ".dice": "text" } });
  return outputFiles[0]?.text ?? "";
}

const lessonFiles = readdirSync("../docs/course")
  .filter((name) => /^\d+-.*\.md$/.test(name))
  .sort((first, second) => Number.parseInt(first, 10) - Number.parseInt(second, 10));

const markdown = new Marked({
  renderer: {
    code: ({ lang, text }: Tokens.Code): string => `<pre data-kind="${lang ?? ""}">${escaped(text)}</pre>`,
    // A link stays only if the page holds what it leads to.
    link({ href, tokens }: Tokens.Link): string {
      const text = this.parser.parseInline(tokens);
      return lessonFiles.includes(href) ? `<a href="#course/${basename(href, ".md")}">${text}</a>` : text;
    },
    image: (): string => "",
  },
});

/** The paragraphs with which the course opens tell how to use a terminal. */
const SETTING_UP = /^You need no programming[\s\S]*?(?=^## )/m;

function chapter(path: string): Chapter {
  const [heading = "", ...lines] = read(path).split("\n");
  const text = lines
    .join("\n")
    .replace(/^Solutions: .*?\)\. ?/m, "")
    .replace(
      SETTING_UP,
      "You need no programming for this course. Press Run under each program, and change it as you like.\n\n",
    );
  // Each starts with a line that says which it is.
  const solutions = Array.from(read(path).matchAll(/\((solutions\/.*?)\)/g), ([, file]) =>
    read(`../docs/course/${file}`).replace(/.*\n/, ""),
  );
  const [id, title] = [basename(path, ".md"), heading.replace("# ", "")];
  return { id, title, html: markdown.parse(text, { async: false }), solutions };
}

/** The packages inside the page ask that their notices go with it. */
function notices(): string {
  const { packages } = JSON.parse(read("package-lock.json")) as { packages: Record<string, { dev?: boolean }> };
  const folders = Object.entries(packages).flatMap(([folder, { dev }]) => (dev ? [] : [folder || ".."]));
  return [...new Set(folders.map((folder) => read(`${folder}/LICENSE`)))].join("\n").replaceAll("--", "-");
}

const reportStyles = read("../src/render/report.css");
const built: Built = {
  worker: bundled("src/worker.ts"),
  reportStyles,
  lessons: lessonFiles.map((name) => chapter(`../docs/course/${name}`)),
  guides: ["language", "coming-from"].map((name) => chapter(`../docs/${name}.md`)),
  data: Object.fromEntries(
    readdirSync("../examples", { recursive: true, encoding: "utf8" })
      .map((path) => `examples/${path.replaceAll("\\", "/")}`)
      .filter((path) => /\/.*\/.*\./.test(path))
      .map((path) => [path, readFileSync(`../${path}`, "base64")]),
  ),
};

const code = bundled("src/main.ts", { BUILT: JSON.stringify(JSON.stringify(built)) });
const loader = bundled("src/loader.ts");
const hashes = [loader, code].map((script) => `'sha256-${createHash("sha256").update(script).digest("base64")}'`);
const packed = (id: string, content: string | Buffer): string =>
  `<script id="packed-${id}" type="text/plain">${toSevens(deflateSync(content, { level: 9 }))}</script>`;
// Even if some markup got into the output, it could run nothing and reach nothing.
const policy = `default-src 'none'; script-src ${hashes.join(" ")} 'wasm-unsafe-eval'; worker-src blob:; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'`;
const head = `<meta http-equiv="Content-Security-Policy" content="${policy}">
<style>@layer report { .results { ${reportStyles} } }\n${bundled("src/styles.css")}</style>`;
const scripts = `${packed("code", code)}
${packed("module", readFileSync("target/bindings/dice_web_bg.wasm"))}
<script>${loader}</script>
<!--\n${notices()}-->`;
// The mark in front outweighs a server that names another encoding, which would spoil the packed parts.
const page = `\ufeff${read("src/page.html")}`
  .replace("<!-- head -->", () => head)
  .replace("<!-- scripts -->", () => scripts);

const size = Buffer.byteLength(page);
if (size > MOST_BYTES) throw new Error(`the page has ${size} bytes, and may have ${MOST_BYTES}`);
mkdirSync("dist", { recursive: true });
writeFileSync("dist/dice.html", page);
console.log(`web/dist/dice.html: ${size} bytes`);
