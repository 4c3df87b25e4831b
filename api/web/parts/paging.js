// Lists that the service pages: where this page stands among the others, and the ways to them.
import { currentAddress, withQuery } from '../address.js';
import { h } from '../dom.js';
import { count } from '../format.js';

/** The offset in the API's link to another page. @param {string} apiLink */
export const offsetIn = (apiLink) => Number(new URL(apiLink, location.href).searchParams.get('offset'));

/** The offset that the page's address names. @param {URLSearchParams} query */
export const offsetOf = (query) => Math.max(0, Math.trunc(Number(query.get('offset'))) || 0);

/** @param {string} noun in the plural @param {number} offset @param {number} shown @param {number} total */
export function rangeText(noun, offset, shown, total) {
  if (!shown) return `${noun}: ${count(total)} in all`;
  return `${noun} ${count(offset + 1)}–${count(offset + shown)} of ${count(total)}`;
}

/**
 * For a list with the newest first; nothing if it has one page.
 * @param {string} noun "Runs" @param {Paged} page @param {number} offset @param {number} shown
 */
export function pageLinks(noun, { previous, next, total }, offset, shown) {
  const { route, query } = currentAddress();
  /** @param {string} label @param {string | null} apiLink */
  const linkTo = (label, apiLink) => apiLink && h('a', {
    class: 'button', href: withQuery(`#/${route}`, { ...Object.fromEntries(query), offset: offsetIn(apiLink) || null }),
  }, `${label} ${noun.toLowerCase()}`);
  return Boolean(previous || next) && h('div', 'actions',
    h('span', 'muted', rangeText(noun, offset, shown, total)), linkTo('Newer', previous), linkTo('Older', next));
}
