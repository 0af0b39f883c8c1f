// What `bundle.ts` puts into this code.

export interface Chapter {
  /** The name of its file in `docs/`, without the folder or `.md`. */
  id: string;
  title: string;
  html: string;
  solutions: string[];
}

export interface Built {
  worker: string;
  /** The styles of a report, which a downloaded drawing needs. */
  reportStyles: string;
  lessons: Chapter[];
  guides: Chapter[];
  /** The files in the folders of `examples/`, by path and in base64. */
  data: Record<string, string>;
}

declare const BUILT: string;

export const built: Built = JSON.parse(BUILT);
