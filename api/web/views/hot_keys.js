// Hot-key tables: the list, and one table with its drift.
import { addressOf, go, path } from '../address.js';
import { get, getAll, mayWrite } from '../api.js';
import { seriesChart } from '../charts/series.js';
import { h } from '../dom.js';
import { compact, count, date, percent, plural, valueText } from '../format.js';
import {
  card, countsAge, emptyState, figures, link, metered, notice, pageHeader, withCommas,
} from '../parts/basics.js';
import { countsForm, driftTable, hottestKeys } from '../parts/counts.js';
import { deleteButton, field } from '../parts/forms.js';
import { offsetOf, pageLinks } from '../parts/paging.js';
import { filtered, numbers, table } from '../parts/table.js';

const MOST_SNAPSHOTS = 100;

/** NULL is counted apart from the keys, and may be hotter than any. @param {Snapshot} snapshot */
const peakRows = (snapshot) => Math.max(snapshot.top_key_rows, snapshot.null_rows);

/** @type {import('../parts/table.js').Column<Snapshot>[]} */
const SNAPSHOT_COLUMNS = [
  { label: 'Hottest key, or NULLs', kind: 'number', rank: (snapshot) => peakRows(snapshot) / (snapshot.rows || 1),
    cell: (snapshot) => metered(percent(peakRows(snapshot), snapshot.rows), peakRows(snapshot), snapshot.rows, 'hot') },
  numbers('Rows', (snapshot) => snapshot.rows),
  numbers('NULL keys', (snapshot) => snapshot.null_rows),
  { label: 'Counted', rank: (snapshot) => snapshot.counted_ms, cell: countsAge },
];

/** @param {HotKeyTable} stored */
const showStored = async (stored) => go(addressOf.table(stored.name));

/** @returns {Promise<View>} */
export async function tablesView() {
  /** @type {Snapshot[]} */
  const tables = await getAll('v1/hot-keys', 'tables');
  const name = h('input', { name: 'table', required: true, placeholder: 'payments.merchant_id' });
  const list = filtered('Filter tables', tables, (item) => item.name, (shown) => table('Hot-key tables', shown, [
    { label: 'Table', kind: 'text', cell: (item) => h('strong', {}, link(addressOf.table(item.name), item.name)) },
    numbers('Version', (item) => item.version),
    ...SNAPSHOT_COLUMNS,
  ], { keepsPlace: true }));
  return {
    title: 'Hot keys',
    content: [
      pageHeader({ title: 'Hot keys', facts: ['Key counts, which name the culprits and keep plans fresh'] }),
      tables.length
        ? h('div', 'card stack', list)
        : emptyState('No counts yet', 'Open a finding to get the probe that counts its keys.'),
      mayWrite() && card('Add counts',
        countsForm({ draftKey: 'counts', table: field('Table name', name), onStored: showStored })),
    ],
  };
}

/** @param {HotKeyTable} counts */
function keysCard(counts) {
  const { rows, listed_keys: listed } = counts;
  const head = hottestKeys(counts);
  const top = head[0]?.rows ?? 0;
  const textOf = (/** @type {{key: unknown}} */ { key }) => valueText(key);
  return card('Hottest keys',
    listed > head.length + 1 && h('p', 'muted', `The first ${count(head.length)} of ${count(listed)}.`),
    filtered('Filter keys', head, textOf, (shown) => table('Hottest keys', shown, [
      { label: 'Key', kind: 'text', cell: (key) => h('code', {}, textOf(key)) },
      numbers('Rows', (key) => key.rows),
      numbers('Share of all rows', (key) => key.rows, (part) => metered(percent(part, rows), part, top, 'hot')),
    ], { size: 10 })));
}

/** @param {string} name @param {Paged & {snapshots: Snapshot[]}} page newest first @param {number} offset */
function historyCard(name, page, offset) {
  const { snapshots } = page;
  /** @param {string} title @param {(snapshot: Snapshot) => number} measure */
  const chartOf = (title, measure) => seriesChart(snapshots.toReversed().map((snapshot) => ({
    ms: snapshot.counted_ms, value: measure(snapshot), href: addressOf.table(name, snapshot.version),
    isHot: measure === peakRows,
  })), { title, across: 'Snapshot', unit: 'rows', shape: 'line' });
  return card(plural(page.total, 'snapshot'),
    pageLinks('Snapshots', page, offset, snapshots.length),
    snapshots.length > 0 && h('div', 'columns',
      chartOf('Rows of the hottest key, or NULLs', peakRows), chartOf('All rows', (snapshot) => snapshot.rows)),
    table('Snapshots', snapshots, [
      { label: 'Snapshot', cell: ({ version }) => link(addressOf.table(name, version), `Version ${version}`) },
      ...SNAPSHOT_COLUMNS.slice(0, -1),
      { label: 'Counted', cell: (snapshot) => date(snapshot.counted_ms) },
    ], { size: 10 }));
}

/** @param {URLSearchParams} query @param {string} name @returns {Promise<View>} */
export async function tableView(query, name) {
  const offset = offsetOf(query);
  const historyPath = path`v1/hot-keys/${name}/history`;
  /** @type {[HotKeyTable, Paged & {snapshots: Snapshot[]}, {snapshots: Snapshot[]}]} */
  const [counts, history, { snapshots: [newest] }] = await Promise.all([
    get(path`v1/hot-keys/${name}`, { version: query.get('version') }),
    get(historyPath, { limit: MOST_SNAPSHOTS, offset }),
    get(historyPath, { limit: 1 }),
  ]);
  const { rows, drift, version } = counts;
  const plans = withCommas(counts.plans.map((plan) => link(addressOf.plan(plan.name), plan.name)));
  const isNewest = version === newest.version;
  const top = hottestKeys(counts)[0]?.rows ?? 0;
  const snapshotsCard = history.total > 1 && historyCard(name, history, offset);
  const keys = counts.keys.map((key) => key.name);
  return {
    title: name,
    landing: (offset > 0 && snapshotsCard) || undefined,
    content: [
      pageHeader({
        above: link('#/hot-keys', 'Hot keys'),
        title: name,
        facts: [
          h('code', {}, counts.keys.map((key) => `${key.name} ${key.type}`).join(', ')),
          `Version ${version}`,
          ['Counted ', countsAge(counts)],
          plans.length > 0 && ['Used by ', plans],
        ],
        actions: deleteButton('this table and all its snapshots', path`v1/hot-keys/${name}`, '#/hot-keys'),
      }),
      !isNewest && notice('plain', 'This is an old snapshot. ', link(addressOf.table(name), 'See the newest')),
      counts.warnings.map((warning) => notice('doubtful', warning)),
      h('div', 'card', figures([
        ['Rows', compact(rows), counts.rows_inferred ? 'the sum of the listed counts' : 'in the whole table'],
        ['Hottest key', percent(top, rows), plural(top, 'row')],
        ['NULL keys', percent(counts.null_rows, rows), plural(counts.null_rows, 'row')],
        ['Keys listed', count(counts.listed_keys), 'hottest first'],
      ])),
      card('Drift', drift && version > 1
        ? [h('p', 'muted', 'Since the snapshot before.'), driftTable(drift)]
        : h('p', 'muted', 'The next snapshot will show which hot keys came, went, grew or shrank.')),
      keysCard(counts),
      snapshotsCard,
      mayWrite() && card('Add a snapshot',
        countsForm({ draftKey: `counts of ${name}`, table: name, keys, onStored: showStored })),
    ],
  };
}
