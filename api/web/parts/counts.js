// Posting key counts, and what they changed.
import { addressOf, path } from '../address.js';
import { send } from '../api.js';
import { h } from '../dom.js';
import { count, percent, plural, valueText } from '../format.js';
import { badge, link, notice } from './basics.js';
import { checkbox, field, fileField, form, select, textArea, typed } from './forms.js';
import { numbers, table } from './table.js';

/** @type {[string, string][]} */
const DIALECTS = [['auto', 'Not known'], ['csv', 'A CSV writer'], ['spark-sql', 'spark-sql'], ['hive', 'Hive']];

/** A refusal says how a request would get past it, and this says it of the form. @param {unknown} error */
function inFormTerms(error) {
  if (error instanceof Error) {
    error.message = error.message
      .replace(/with redefine=true/, 'with "Redefine the table" ticked')
      .replace(/say what wrote the file with a first line dialect=.*?posting counts\)/, 'choose "Written by"');
  }
  throw error;
}

/**
 * @param {object} options
 * @param {string} options.draftKey
 * @param {string | HTMLElement} options.table its name, or a field called `table` that gives it
 * @param {string[]} [options.keys] the key columns, for the example
 * @param {(stored: HotKeyTable) => Promise<Child | void>} options.onStored gives what to say of them
 */
export function countsForm({ draftKey, table: target, keys = ['key'], onStored }) {
  const pasted = textArea('counts', `${keys.join(',')},count\n…`);
  const rows = h('input', { name: 'rows', type: 'number', min: 0, step: 1 });
  const fields = [
    field('Counts', pasted, 'The key columns and a count: CSV, TSV, JSON, or the output of show().'),
    h('div', 'fields',
      typeof target === 'string' ? h('input', { type: 'hidden', name: 'table', value: target }) : target,
      fileField('Or a file', 'file', false),
      field('Rows in all (optional)', rows, 'If the list has only the hottest keys.'),
      field('Written by', select('dialect', DIALECTS), 'It decides what an empty key or NULL means.')),
    checkbox('Redefine the table: these counts are of other columns, or of no key', 'redefine'),
  ];
  return form({
    label: 'Store counts',
    draftKey,
    fields,
    after: 'clear',
    async act(data, transfer) {
      const file = /** @type {File} */ (data.get('file'));
      const hasText = Boolean(typed(data, 'counts'));
      if (!file.name && !hasText) throw new Error('Paste the counts, or choose a file.');
      if (file.name && hasText) throw new Error('There are both pasted counts and a file. Clear one of them.');
      const query = {
        rows: typed(data, 'rows'), dialect: typed(data, 'dialect'), redefine: data.has('redefine') ? 'true' : null,
      };
      const options = { query, body: hasText ? String(data.get('counts')) : file, ...transfer };
      const stored = await send('POST', path`v1/hot-keys/${typed(data, 'table') ?? ''}`, options).catch(inFormTerms);
      return onStored(stored);
    },
  });
}

/** The API lists a single column's NULL apart; here it has its place. @param {HotKeyTable} counts */
export function hottestKeys({ head, keys, null_rows: rows }) {
  return keys.length === 1 && rows ? [{ key: null, rows }, ...head].sort((a, b) => b.rows - a.rows) : head;
}

/** @param {HotKeyTable} stored */
export function storedNotice(stored) {
  const [hottest] = hottestKeys(stored);
  const refreshed = stored.plans.filter((plan) => plan.changed);
  return [
    notice('good', 'Stored ', link(addressOf.table(stored.name), stored.name),
      `, version ${stored.version}: ${plural(stored.listed_keys, 'key')}, ${plural(stored.rows, 'row')}.`,
      hottest && [
        ' The hottest key is ', h('code', {}, valueText(hottest.key)), `, with ${percent(hottest.rows, stored.rows)}.`,
      ],
      refreshed.map((plan) => [' ', link(addressOf.plan(plan.name), plan.name), ` is now version ${plan.version}.`])),
    stored.warnings.map((warning) => notice('doubtful', warning)),
  ];
}

/** @param {Drift} drift */
export function driftTable(drift) {
  const changes = Object.entries(drift)
    .flatMap(([kind, keys]) => keys.map((key) => ({ ...key, kind, change: key.rows - key.previous_rows })))
    .sort((a, b) => Math.abs(b.change) - Math.abs(a.change));
  if (!changes.length) return h('p', 'muted', 'No hot key came, went or changed much.');
  /** @param {{change: number, rows: number, previous_rows: number}} key */
  const changeText = ({ change, rows, previous_rows: before }) =>
    (before && rows ? `${change > 0 ? '+' : '−'}${percent(Math.abs(change), before)}` : '–');
  const listed = (/** @type {number} */ rows) => (rows ? count(rows) : h('span', 'muted', 'not listed'));
  return table('Drift', changes, [
    { label: 'Key', kind: 'text', cell: (key) => h('code', {}, valueText(key.key)) },
    { label: 'Drift', cell: (key) => badge(key.kind) },
    numbers('Rows before', (key) => key.previous_rows, listed),
    numbers('Rows now', (key) => key.rows, listed),
    { label: 'Change', kind: 'number', cell: changeText },
  ], { size: 10 });
}
