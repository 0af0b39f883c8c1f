// Bytes to and from zlib streams and base64.

type Bytes = Uint8Array<ArrayBuffer>;

/** Takes both the plain alphabet and that of URLs. */
export function fromBase64(text: string): Bytes {
  const letters = atob(text.replaceAll("-", "+").replaceAll("_", "/"));
  return Uint8Array.from(letters, (letter) => letter.charCodeAt(0));
}

export function toBase64Url(bytes: Bytes): string {
  const letters = Array.from(bytes, (byte) => String.fromCharCode(byte)).join("");
  return btoa(letters).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

export async function packed(text: string): Promise<Bytes> {
  const stream = new Blob([text]).stream().pipeThrough(new CompressionStream("deflate"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

/** Fails as soon as there are more than `most` bytes. */
export async function unpacked(bytes: Bytes, most: number = Infinity): Promise<Bytes> {
  let length = 0;
  const guard = new TransformStream<Bytes, Bytes>({
    transform(chunk: Bytes, output: TransformStreamDefaultController<Bytes>): void {
      length += chunk.length;
      if (length > most) throw new RangeError("too long");
      output.enqueue(chunk);
    },
  });
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate")).pipeThrough(guard);
  return new Uint8Array(await new Response(stream).arrayBuffer());
}
