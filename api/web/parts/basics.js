// Small pieces that every view uses.
import { h } from '../dom.js';
import { age, date, words } from '../format.js';

/** @typedef {'good' | 'plain' | 'mild' | 'doubtful' | 'bad'} Tone */

/** Of severities, trends and verdicts. @type {Record<string, Tone>} */
const TONES = {
  low: 'mild', medium: 'doubtful', high: 'bad',
  new: 'doubtful', worse: 'bad', better: 'good', fixed: 'good', grown: 'doubtful', shrunk: 'good', gone: 'good',
  passed: 'good', failed: 'bad', inconclusive: 'doubtful', handled: 'good', running: 'mild',
  applied: 'good', working: 'good', planned: 'mild', withdrawn: 'doubtful', stopped: 'doubtful', following: 'good',
};

/** @param {string} name */
export const toneOf = (name) => TONES[name] ?? 'plain';

/** @param {string} name one of the API's names @param {Tone} [tone] */
export const badge = (name, tone = toneOf(name)) => h('span', `badge ${tone}`, words(name));

/** @param {string} href @param {...Child} children */
export const link = (href, ...children) => h('a', { href }, children);

/** @param {Tone} tone @param {...Child} children */
export const notice = (tone, ...children) => h('div', `notice ${tone}`, children);

/** The API's details start in lower case and have no full stop. @param {unknown} error */
export function sentence(error) {
  const text = error instanceof Error ? error.message : String(error);
  return text.replace(/^[a-z](?=[a-z]* )/, (first) => first.toUpperCase()) + (/[.?]$/.test(text) ? '' : '.');
}

/** @param {unknown} error */
export const errorNotice = (error) => h('div', { class: 'notice bad', role: 'alert' }, sentence(error));

/** @param {Child} heading @param {Child} explanation @param {...Child} more */
export function emptyState(heading, explanation, ...more) {
  const top = typeof heading === 'string' ? h('h2', {}, heading) : heading;
  return h('div', 'card empty stack', top, h('p', 'muted', explanation), more);
}

/** @param {{above?: Child, title: Child, facts?: Child[], actions?: Child}} parts */
export function pageHeader({ above, title, facts = [], actions }) {
  return h('div', 'page-header spread',
    h('div', 'stack tight',
      above && h('div', 'muted', above),
      h('h1', {}, title),
      h('div', 'facts muted', facts.filter(Boolean).map((fact) => h('span', {}, fact)))),
    h('div', 'actions', actions));
}

/** @param {Child} heading @param {...Child} children */
export const card = (heading, ...children) => h('section', 'card stack', h('h2', {}, heading), children);

/** A part of a card. @param {Child} heading @param {...Child} children */
export const section = (heading, ...children) => h('section', 'stack snug', h('h3', {}, heading), children);

/** Headline figures. @param {[label: string, value: Child, note?: Child][]} items */
export function figures(items) {
  return h('dl', 'figures', items.map(([label, value, note]) =>
    h('div', {}, h('dt', {}, label), h('dd', 'figure', value), note && h('dd', 'muted', note))));
}

/** @param {Child[]} items */
export const bullets = (items) => items.length > 0 && h('ul', {}, items.map((item) => h('li', {}, item)));

/** Builds its content when first opened. @param {Child} summary @param {() => Node} build */
export function disclosure(summary, build) {
  const details = h('details', {}, h('summary', {}, summary));
  details.addEventListener('toggle', () => details.append(build()), { once: true });
  return details;
}

/** @param {Child[]} items */
export const withCommas = (items) => items.map((item, index) => [index ? ', ' : '', item]);

/** Names and values; one without a value is left out. @param {[name: string, value: Child][]} entries */
export function terms(entries) {
  const known = entries.filter(([, value]) => value);
  return known.length > 0 && h('dl', 'terms', known.map(([name, value]) => [h('dt', {}, name), h('dd', {}, value)]));
}

/** @param {CountsAge} counts */
export function countsAge(counts) {
  return h('span', { title: date(counts.counted_ms) }, age(counts.age_ms), ' ', counts.stale && badge('stale', 'bad'));
}

/** A bar whose length is part / whole. @param {number} part @param {number} whole @param {string} [series] */
export function meter(part, whole, series = 'calm') {
  const bar = h('span', series);
  bar.style.width = part > 0 ? `max(2px, ${Math.min(100, (100 * part) / whole)}%)` : '0';
  return h('span', { class: 'meter', 'aria-hidden': 'true' }, bar);
}

/** A figure with its bar, for a table. @param {string} text @param {Parameters<typeof meter>} bar */
export const metered = (text, ...bar) => h('span', 'metered', h('span', {}, text), meter(...bar));
