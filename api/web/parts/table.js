// A table that draws one page of its rows at a time, so that its cost does not grow with the list.
import { currentAddress, notePlace, placeOf, remember } from '../address.js';
import { fill, h } from '../dom.js';
import { count } from '../format.js';

const MOST_UNFILTERED = 15;

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} label
 * @property {(row: Row) => Child} cell
 * @property {'number' | 'text'} [kind] numbers align right, and text may wrap
 * @property {(row: Row) => number} [rank] makes the column sortable, largest first
 */

/**
 * Shows a page of items at a time, with buttons to turn it.
 * @template Item
 * @param {Item[]} items @param {number} size @param {(page: Item[]) => void} draw
 * @param {{first?: number, placeKey?: string}} [start] an item to show, or a key under which the page is remembered
 */
export function pager(items, size, draw, { first = 0, placeKey } = {}) {
  const noted = placeKey && placeOf(placeKey);
  let start = noted?.of === items.length ? noted.start : first - (first % size);
  const range = h('span', { class: 'muted', 'aria-live': 'polite' });
  const previous = h('button', { type: 'button', click: () => turn(start - size) }, 'Previous');
  const next = h('button', { type: 'button', click: () => turn(start + size) }, 'Next');
  /** @param {number} to */
  function turn(to) {
    if (to < 0 || (to > 0 && to >= items.length)) return;
    start = to;
    if (placeKey) notePlace(placeKey, { start, of: items.length });
    show();
  }
  function show() {
    const end = Math.min(start + size, items.length);
    range.textContent = `${count(start + 1)}–${count(end)} of ${count(items.length)}`;
    // Not `disabled`, which would drop the keyboard's focus on the last page.
    previous.ariaDisabled = String(start === 0);
    next.ariaDisabled = String(end === items.length);
    draw(items.slice(start, end));
  }
  show();
  return { turn, element: items.length > size && h('div', 'actions pager', range, previous, next) };
}

/**
 * Where a table is too narrow for its columns, a cell shows its own label, or is left out if it is blank.
 * @template Row
 * @param {Column<Row>} column @param {Row} row
 */
function cellOf({ kind, label, cell }, row) {
  const content = cell(row);
  const isBlank = content === '–' || content === false;
  return h('td', { class: kind, 'data-label': !isBlank && label }, h('div', {}, content));
}

/**
 * @template Row
 * @param {string} label @param {Row[]} given @param {Column<Row>[]} columns
 * @param {{size?: number, first?: number, keepsPlace?: boolean}} [paging] with `keepsPlace`, Back finds the same order
 *     and page
 */
export function table(label, given, columns, { size = 25, first = 0, keepsPlace = false } = {}) {
  const rows = [...given];
  const orderKey = `order of ${label}`;

  /** @param {{column: number, ascending: boolean}} order */
  function sort({ column, ascending }) {
    const rank = columns[column].rank ?? (() => 0);
    headers.forEach((header, index) => {
      header.ariaSort = index === column ? (ascending ? 'ascending' : 'descending') : null;
    });
    rows.sort((a, b) => (ascending ? rank(a) - rank(b) : rank(b) - rank(a)));
  }

  /** @param {number} column */
  function sortBy(column) {
    const order = { column, ascending: headers[column].ariaSort === 'descending' };
    if (keepsPlace) notePlace(orderKey, order);
    sort(order);
    pages.turn(0);
  }

  const headers = columns.map(({ label: text, kind, rank }, index) => h('th', { scope: 'col', class: kind },
    rank && rows.length > 1 ? h('button', { click: () => sortBy(index) }, text) : text));
  if (keepsPlace && placeOf(orderKey)) sort(placeOf(orderKey));
  const body = h('tbody');
  const rowOf = (/** @type {Row} */ row) => h('tr', {}, columns.map((column) => cellOf(column, row)));
  const isWide = columns.length > 3 || columns.filter(({ kind }) => kind === 'text').length > 1;
  const placeKey = keepsPlace ? `page of ${label}` : undefined;
  const pages = pager(rows, size, (page) => fill(body, page.map(rowOf)), { first, placeKey });
  return h('div', 'stack snug',
    h('div', isWide ? 'rows wide' : 'rows',
      h('table', { 'aria-label': label }, h('thead', {}, h('tr', {}, headers)), body)),
    pages.element);
}

/**
 * A sortable column of numbers.
 * @template Row
 * @param {string} label @param {(row: Row) => number} value @param {(value: number) => Child} [format]
 * @returns {Column<Row>}
 */
export function numbers(label, value, format = count) {
  return { label, kind: 'number', rank: value, cell: (row) => format(value(row)) };
}

/**
 * Puts a search box above what `draw` makes of the matching rows, if there are many. A view has one at most,
 * whose text is a part of its address.
 * @template Row
 * @param {string} label @param {Row[]} rows @param {(row: Row) => string} textOf @param {(rows: Row[]) => Child} draw
 */
export function filtered(label, rows, textOf, draw) {
  const results = h('div');
  function show() {
    const wanted = box.value.trim().toLowerCase();
    const matches = wanted ? rows.filter((row) => textOf(row).toLowerCase().includes(wanted)) : rows;
    fill(results, matches.length || !wanted ? draw(matches) : h('p', 'muted', 'Nothing matches.'));
  }
  const input = () => {
    remember({ filter: box.value });
    show();
  };
  const value = currentAddress().query.get('filter');
  const box = h('input', { type: 'search', value, placeholder: label, 'aria-label': label, input });
  show();
  return [(rows.length > MOST_UNFILTERED || Boolean(value)) && box, results];
}
