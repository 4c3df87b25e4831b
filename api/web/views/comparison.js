// What became of each finding between two runs of a job.
import { addressOf, go, path } from '../address.js';
import { get, unlessMissing } from '../api.js';
import { fill, h } from '../dom.js';
import { amount, capitalized, date } from '../format.js';
import { badge, card, emptyState, link, metered, notice, pageHeader, terms, withCommas } from '../parts/basics.js';
import { field, select } from '../parts/forms.js';
import { flawBadge, runOutcome } from '../parts/runs.js';
import { pager, table } from '../parts/table.js';

const HEADING = 'Two runs compared';
const MOST_CHOICES = 500;

/** @type {[string, keyof Reading, Unit][]} */
const MEASURES = [
  ['Data ratio', 'ratio', 'ratio'],
  ['Hot partition', 'hot_bytes', 'bytes'],
  ["Heaviest task's time", 'task_ms', 'ms'],
  ["Typical task's time", 'typical_task_ms', 'ms'],
  ['Time lost', 'lost_ms', 'ms'],
];

/** @param {Comparison['findings'][number]} change */
function changeCard({ title, trend, summary, before, after, remaining }) {
  /** @param {Reading | null} reading @param {string} series */
  const cellOf = (reading, series) => (/** @type {MEASURES[number]} */ [, measure, unit]) => {
    const larger = Math.max(before?.[measure] ?? 0, after?.[measure] ?? 0);
    return reading ? metered(amount(reading[measure], unit), reading[measure], larger, series) : '–';
  };
  return card([badge(trend), ' ', capitalized(title)],
    h('p', {}, summary),
    remaining && notice('doubtful', h('strong', {}, 'What is left. '), remaining.detail),
    table(title, MEASURES, [
      { label: 'Measure', cell: ([label]) => label },
      { label: 'Earlier run', kind: 'number', cell: cellOf(before, 'faint') },
      { label: 'Later run', kind: 'number', cell: cellOf(after, 'calm') },
    ]));
}

/** @param {RunSummary} run @param {RunSummary[]} others @param {RunSummary} [chosen] */
function otherRunChooser(run, others, chosen) {
  const options = chosen && !others.some((other) => other.id === chosen.id) ? [...others, chosen] : others;
  const textOf = (/** @type {RunSummary} */ other) =>
    `${date(other.start_ms)} · ${other.app_id ?? other.id}${other.outcome === 'whole' ? '' : ' · not whole'}`;
  const chooser = select('baseline', options.map((other) => [other.id, textOf(other)]), chosen?.id);
  if (!chosen) chooser.selectedIndex = -1;
  chooser.addEventListener('change', () => go(addressOf.comparison(run.id, chooser.value)));
  return options.length > 0 && field('Compare with', chooser);
}

/**
 * With the run before it that could tell or, if it is the first, with the next.
 * @param {RunSummary} run @param {RunSummary[]} others newest first @returns {Promise<Comparison | undefined>}
 */
async function defaultComparison(run, others) {
  const apiPath = path`v1/runs/${run.id}/compare`;
  const next = others.findLast((other) => other.start_ms >= run.start_ms && other.outcome === 'whole');
  return (await get(apiPath).catch(unlessMissing)) ?? (next && get(apiPath, { baseline: next.id }));
}

/** @param {RunSummary} run */
const runLink = (run) => link(addressOf.run(run.id), date(run.start_ms));

/** @param {Comparison} comparison */
function comparisonBody({ summary, findings, swapped, passed_over: passedOver = [], baseline, run }) {
  const cards = h('div', 'stack roomy');
  const pages = pager(findings, 5, (page) => fill(cards, page.map(changeCard)));
  return [
    h('div', 'card', terms([
      ['Earlier run', [runLink(baseline), ' ', runOutcome(baseline)]],
      ['Later run', [runLink(run), ' ', runOutcome(run)]],
    ])),
    swapped && notice('plain', 'The run that you opened started first, so this shows what changed after it.'),
    passedOver.length > 0 && notice('doubtful', 'Passed over, as it could not tell: ',
      withCommas(passedOver.map((other) => [runLink(other), ' ', flawBadge(other)]))),
    notice('plain', summary),
    cards,
    pages.element,
  ];
}

/** @param {URLSearchParams} query @param {string} id @returns {Promise<View>} */
export async function comparisonView(query, id) {
  /** @type {RunSummary} */
  const run = await get(path`v1/runs/${id}`);
  /** @type {{runs: RunSummary[]}} */
  const { runs } = await get('v1/runs', { job: run.job, limit: MOST_CHOICES });
  const others = runs.filter((other) => other.id !== run.id);
  const baseline = query.get('baseline');
  /** @type {Comparison | undefined} */
  const comparison = await (baseline ? get(path`v1/runs/${id}/compare`, { baseline }) : defaultComparison(run, others));
  const lack = others.length ? 'No other run of this job is whole.' : 'This is the only run of its job.';
  return {
    title: `Comparison of ${run.job}`,
    job: run.job,
    content: [
      pageHeader({
        above: [link('#/jobs', 'Jobs'), ' / ', link(addressOf.job(run.job), run.job)],
        title: HEADING,
        actions: otherRunChooser(run, others, comparison?.swapped ? comparison.run : comparison?.baseline),
      }),
      comparison
        ? comparisonBody(comparison)
        : emptyState('Nothing to compare', `${lack} Post the log of another, such as the first after a fix.`),
    ],
  };
}
