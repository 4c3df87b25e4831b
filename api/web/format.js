// Numbers, times and keys as text. Units match those of the service's own sentences.

const WHOLE = new Intl.NumberFormat('en-US', { maximumFractionDigits: 0 });
const COMPACT = new Intl.NumberFormat('en-US', { notation: 'compact', maximumSignificantDigits: 3 });
const DATE = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short' });
const DAY = new Intl.DateTimeFormat(undefined, { month: 'short', day: 'numeric' });
const MOMENT = new Intl.DateTimeFormat(undefined, {
  month: 'short', day: 'numeric', hour: 'numeric', minute: '2-digit',
});
const DAY_OF_YEAR = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium' });
const DAY_MS = 86400000;
const BYTE_UNITS = ['B', 'KiB', 'MiB', 'GiB', 'TiB', 'PiB', 'EiB'];

/** @param {number} value */
export const count = (value) => WHOLE.format(value);
/** @param {number} value */
export const compact = (value) => COMPACT.format(value);
/** @param {number} ms */
export const date = (ms) => (ms > 0 && ms < 8.64e15 ? DATE.format(ms) : 'an unknown time');
/** @param {number} value @param {string} noun */
export const plural = (value, noun) => `${count(value)} ${noun}${value === 1 ? '' : 's'}`;

/** A date for an axis, with as much as tells its stops apart. @param {number} ms @param {number} spanMs of the axis */
export function shortDate(ms, spanMs) {
  if (!(ms > 0 && ms < 8.64e15)) return '';
  if (spanMs < 3 * DAY_MS) return MOMENT.format(ms);
  return (spanMs < 300 * DAY_MS ? DAY : DAY_OF_YEAR).format(ms);
}

/** One decimal, where it matters. @param {number} value */
const rounded = (value) => (value < 9.95 ? String(Number(value.toFixed(1))) : count(value));

/** @param {number} value */
export const ratio = (value) => `${rounded(value)}×`;

/** @param {number} part @param {number} whole */
export function percent(part, whole) {
  const value = whole ? (100 * part) / whole : 0;
  return value > 0 && value < 0.1 ? '<0.1%' : `${rounded(value)}%`;
}

/** @param {number} value */
export function bytes(value) {
  let unit = 0;
  for (; value >= 1023.5 && unit < BYTE_UNITS.length - 1; unit++) value /= 1024;
  return `${rounded(value)} ${BYTE_UNITS[unit]}`;
}

/** @param {number} ms */
export function duration(ms) {
  const seconds = Math.round(ms / 1000);
  if (ms < 1000) return ms ? `${Math.round(ms)} ms` : '0 s';
  if (seconds < 60) return `${rounded(ms / 1000)} s`;
  const minutes = Math.floor(seconds / 60);
  if (minutes < 60) return `${minutes} min${seconds % 60 ? ` ${seconds % 60} s` : ''}`;
  return `${count(Math.floor(minutes / 60))} h${minutes % 60 ? ` ${minutes % 60} min` : ''}`;
}

/** @param {number} ms */
export function age(ms) {
  if (ms < 60000) return 'just now';
  if (ms < 3600000) return `${Math.floor(ms / 60000)} min ago`;
  return ms < 172800000 ? `${Math.floor(ms / 3600000)} h ago` : `${Math.floor(ms / 86400000)} days ago`;
}

/** @param {number} value @param {Unit} unit */
export const amount = (value, unit) => ({ bytes, rows: compact, ms: duration, ratio })[unit](value);

/** @param {string} text */
export const capitalized = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** One of the API's names, for people: `enable_aqe` is "Enable AQE". @param {string} name */
export function words(name) {
  return capitalized(name.replaceAll('_', ' ').replace(/\b(aqe|2d|null)(?=s?\b)/g, (word) => word.toUpperCase()));
}

/** @param {{stage_id: number, attempt: number}} stage */
export const stageNumber = ({ stage_id: id, attempt }) => (attempt ? `${id}.${attempt}` : String(id));

/**
 * A key or a row. Strings are quoted and their unseen characters escaped, so that no two values look alike.
 * @param {unknown} value @returns {string}
 */
export function valueText(value) {
  if (value === null) return 'NULL';
  if (typeof value === 'string') {
    return JSON.stringify(value).replace(/(?! )[\p{C}\p{Z}]/gu, (unseen) => {
      return `\\u{${unseen.codePointAt(0)?.toString(16)}}`;
    });
  }
  if (Array.isArray(value)) return `(${value.map(valueText).join(', ')})`;
  if (typeof value !== 'object' || value instanceof Number) return String(value);
  return Object.entries(value).map(([name, member]) => `${name}=${valueText(member)}`).join(', ');
}
