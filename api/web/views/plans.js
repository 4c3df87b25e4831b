// Plans: the list, and one plan with its load, code and verdict.
import { addressOf, go, path } from '../address.js';
import { get, getAll, unlessMissing } from '../api.js';
import { largest } from '../charts/axes.js';
import { h } from '../dom.js';
import { compact, count, date, plural, valueText, words } from '../format.js';
import {
  badge, card, countsAge, disclosure, emptyState, link, metered, notice, pageHeader, withCommas,
} from '../parts/basics.js';
import { codeTabs, curlExample } from '../parts/code.js';
import { deleteButton, field, form, textArea } from '../parts/forms.js';
import { offsetOf, pageLinks } from '../parts/paging.js';
import { planAgain, planCode, planOutcome } from '../parts/plan.js';
import { filtered, numbers, table } from '../parts/table.js';
import { validation } from '../parts/verdict.js';

const MOST_VERSIONS = 100;

/** @type {import('../parts/table.js').Column<PlanSummary>[]} */
const SUMMARY_COLUMNS = [
  { label: 'Strategy',
    cell: (plan) => [words(plan.strategy), ' ', plan.needs_redeploy && badge('needs redeploy', 'doubtful')] },
  numbers('Hot keys', (plan) => plan.hot_key_count),
  { label: 'Fullest partition, rows', kind: 'number', rank: (plan) => plan.predicted.max_partition_rows,
    cell: ({ unsalted, predicted }) =>
      [h('span', 'muted', `${compact(unsalted.max_partition_rows)} → `), compact(predicted.max_partition_rows)] },
];

/** @returns {Promise<View>} */
export async function plansView() {
  /** @type {PlanSummary[]} */
  const plans = await getAll('v1/plans', 'plans');
  const list = filtered('Filter plans', plans, (plan) => plan.name, (shown) => table('Plans', shown, [
    { label: 'Plan', kind: 'text', cell: ({ name }) => h('strong', {}, link(addressOf.plan(name), name)) },
    { label: 'Job', kind: 'text', cell: ({ job }) => (job ? link(addressOf.job(job), job) : '–') },
    numbers('Version', (plan) => plan.version),
    ...SUMMARY_COLUMNS,
    { label: 'Counted', rank: (plan) => plan.counted_ms, cell: countsAge },
  ], { keepsPlace: true }));
  return {
    title: 'Plans',
    content: [
      pageHeader({ title: 'Plans', facts: ['Rewrites that spread the hot keys, kept fresh by new counts'] }),
      plans.length ? h('div', 'card stack', list) : emptyState('No plans yet',
        ['Open a finding in one of your ', link('#/runs', 'runs'), ' and give it key counts, or put a spec:'],
        curlExample('spec.json', 'v1/plans/nightly', 'PUT')),
    ],
  };
}

/** @param {Plan} plan */
function keysCard({ hot_keys: keys }) {
  const most = largest(keys.map((key) => key.rows));
  return keys.length > 0 && card('Hot keys', table('Hot keys of the plan', keys, [
    { label: 'Key', kind: 'text', cell: ({ key }) => h('code', {}, valueText(key)) },
    numbers('Rows', (key) => key.rows, (rows) => metered(count(rows), rows, most, 'hot')),
    numbers('Pieces', (key) => key.pieces, (pieces) => (pieces ? count(pieces) : '–')),
  ], { size: 10 }));
}

/** @param {Plan} plan */
function alternativesCard({ alternatives, strategy }) {
  const weighed = alternatives.flatMap(({ predicted, ...rest }) => (predicted ? [{ ...rest, predicted }] : []));
  const worst = largest(weighed.map((item) => item.predicted.max_partition_rows));
  return weighed.length > 0 && card('Strategies weighed',
    table('Strategies', weighed, [
      { label: 'Strategy',
        cell: (item) => [words(item.strategy), ' ', item.strategy === strategy && badge('chosen', 'good')] },
      numbers('Fullest partition, rows', (item) => item.predicted.max_partition_rows,
        (rows) => metered(count(rows), rows, worst)),
      numbers('Rows copied', (item) => item.extra_rows ?? 0),
      numbers('Rows broadcast', (item) => item.broadcast_rows ?? 0),
    ]),
    alternatives.map((item) =>
      item.unavailable && h('p', 'muted', `${words(item.strategy)} does not apply: ${item.unavailable}`)));
}

/** @param {Plan} plan */
function specEditor(plan) {
  const text = JSON.stringify(plan.spec, null, 2);
  const editor = form({
    label: 'Save the spec',
    draftKey: `spec of ${plan.name} ${plan.version}`,
    fields: field('Spec', textArea('spec', '', text, 16), 'A change makes a new version.'),
    async act(data) {
      await planAgain(plan, String(data.get('spec')));
      go(addressOf.plan(plan.name));
    },
  });
  return editor ?? codeTabs([{ label: 'JSON', load: () => text, fileName: 'spec.json' }]);
}

/** @param {Plan} plan @param {Paged & {versions: PlanSummary[]}} page @param {number} offset */
function versionsCard(plan, page, offset) {
  const { name } = plan;
  const { versions } = page;
  return card(plural(page.total, 'version'),
    pageLinks('Versions', page, offset, versions.length),
    table('Versions', versions, [
      { label: 'Version', cell: ({ version }) => link(addressOf.plan(name, version), `Version ${version}`) },
      { label: 'Made',
        cell: (item) => `${date(item.created_ms)}, from ${item.reason === 'spec' ? 'a spec' : 'new counts'}` },
      ...SUMMARY_COLUMNS,
    ], { size: 10 }),
    disclosure('The spec', () => specEditor(plan)));
}

/** A finding names tables that may never be counted. @param {Plan} plan */
async function tableLinks({ hot_key_tables: tables }) {
  const names = [...new Set(Object.values(tables))].filter((name) => name !== null);
  return Promise.all(names.map(async (name) => {
    const counts = await get(path`v1/hot-keys/${name}`, { limit: 0 }).catch(unlessMissing);
    return counts ? link(addressOf.table(name), name) : `${name} (not counted)`;
  }));
}

/** @param {Plan} plan */
function origin({ finding, job, run }) {
  if (!finding || !job || !run) return finding && `For the finding ${finding}, of an unknown job`;
  return ['For ', link(addressOf.run(run, finding), 'a finding'), ' of ', link(addressOf.job(job), job)];
}

/** @param {URLSearchParams} query @param {string} name @returns {Promise<View>} */
export async function planView(query, name) {
  const offset = offsetOf(query);
  const historyPath = path`v1/plans/${name}/history`;
  /** @type {[Plan, Paged & {versions: PlanSummary[]}, {versions: PlanSummary[]}]} */
  const [plan, history, { versions: [current] }] = await Promise.all([
    get(path`v1/plans/${name}`, { version: query.get('version') }),
    get(historyPath, { limit: MOST_VERSIONS, offset }),
    get(historyPath, { limit: 1 }),
  ]);
  const tables = await tableLinks(plan);
  const isCurrent = plan.version === current.version;
  const versions = versionsCard(plan, history, offset);
  const operation = plan.join_type ? `${words(plan.join_type)} join` : words(plan.operation);
  return {
    title: name,
    landing: offset > 0 ? versions : undefined,
    content: [
      pageHeader({
        above: link('#/plans', 'Plans'),
        title: name,
        facts: [
          [operation, ' on ', h('code', {}, plan.keys.map((key) => key.name).join(', '))],
          `Version ${plan.version}`,
          ['Counted ', countsAge(plan)],
          origin(plan),
          tables.length > 0 && ['From ', withCommas(tables)],
        ],
        actions: deleteButton('this plan, whose salts a job may be reading', path`v1/plans/${name}`, '#/plans'),
      }),
      !isCurrent && notice('plain', 'This is an old version. ', link(addressOf.plan(name), 'See the current one')),
      card('Predicted partition load', planOutcome(plan, isCurrent ? () => go(addressOf.plan(name)) : undefined)),
      card('Verdict', validation(plan, isCurrent)),
      card('Code', planCode(plan)),
      keysCard(plan),
      alternativesCard(plan),
      versions,
    ],
  };
}
