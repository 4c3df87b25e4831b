// Packs files as a tar archive without reading them: a Blob only refers to its parts.

const BLOCK_BYTES = 512;
const FIELDS = { name: 0, mode: 100, size: 124, checksum: 148, type: 156, magic: 257 };
const LARGEST_OCTAL_SIZE = 8 ** 11 - 1;
const encoder = new TextEncoder();

/** @param {string} type @param {number} size */
function header(type, size) {
  const block = new Uint8Array(BLOCK_BYTES);
  /** @param {keyof FIELDS} name @param {string} text */
  const put = (name, text) => block.set(encoder.encode(text), FIELDS[name]);
  put('name', 'file');
  put('mode', '0000644');
  put('size', Math.min(size, LARGEST_OCTAL_SIZE).toString(8).padStart(11, '0'));
  put('type', type);
  put('magic', 'ustar\u000000');
  put('checksum', ' '.repeat(8));
  put('checksum', `${block.reduce((sum, byte) => sum + byte, 0).toString(8).padStart(6, '0')}\0`);
  return block;
}

/** @param {string} type @param {Blob} content */
function entry(type, content) {
  const padding = (BLOCK_BYTES - (content.size % BLOCK_BYTES)) % BLOCK_BYTES;
  return [header(type, content.size), content, new Uint8Array(padding)];
}

/** A pax record starts with its own length in bytes, those digits included. @param {string} text */
function paxRecord(text) {
  const rest = encoder.encode(` ${text}\n`).length;
  const digits = String(rest + String(rest).length).length;
  return `${rest + digits} ${text}\n`;
}

/** Each file's name and size stand in a pax header, which has room for any. @param {NamedFile[]} files */
export function tarOf(files) {
  const entries = files.flatMap(({ path, file }) => [
    ...entry('x', new Blob([paxRecord(`path=${path}`), paxRecord(`size=${file.size}`)])),
    ...entry('0', file),
  ]);
  return new Blob([...entries, new Uint8Array(2 * BLOCK_BYTES)]);
}
