// Bytes as text with seven bits to a character, which is an eighth shorter than base64.

/** What HTML would change, or take for the end of a script. Each is written as a letter with the same low bits. */
const UNSAFE = [0, 0x0d, 0x3c];

export function toSevens(bytes: Uint8Array): string {
  const letter = (code: number): string => String.fromCharCode(UNSAFE.includes(code) ? code + 0x100 : code);
  let [text, held, bits] = ["", 0, 0];
  for (const byte of bytes) {
    held = (held << 8) | byte;
    for (bits += 8; bits >= 7; bits -= 7) text += letter((held >> (bits - 7)) & 0x7f);
  }
  return bits > 0 ? text + letter((held << (7 - bits)) & 0x7f) : text;
}

export function fromSevens(text: string): Uint8Array<ArrayBuffer> {
  const bytes = new Uint8Array(Math.floor((text.length * 7) / 8));
  for (let at = 0, end = 0, held = 0, bits = 0; at < text.length; at++) {
    held = (held << 7) | (text.charCodeAt(at) & 0x7f);
    bits += 7;
    if (bits >= 8) {
      bits -= 8;
      bytes[end++] = held >> bits;
    }
  }
  return bytes;
}
