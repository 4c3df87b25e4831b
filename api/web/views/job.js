// A job's trend: the time that it loses, and each finding across its runs.
import { addressOf, path } from '../address.js';
import { get } from '../api.js';
import { seriesChart } from '../charts/series.js';
import { fill, h } from '../dom.js';
import { capitalized, date, duration, plural } from '../format.js';
import { badge, card, emptyState, link, notice, pageHeader } from '../parts/basics.js';
import { olderRunsLink, runsTable } from '../parts/runs.js';
import { pager } from '../parts/table.js';
import { dropZone } from '../upload.js';

const MOST_RUNS = 100;
const ACROSS = 'Run';

/** @type {[string, 'ratio' | 'hot_bytes' | 'lost_ms', Unit][]} */
const MEASURES = [
  ['Data ratio', 'ratio', 'ratio'],
  ['Hot partition', 'hot_bytes', 'bytes'],
  ['Time lost', 'lost_ms', 'ms'],
];

/** @param {FindingHistory} finding @param {RunSummary[]} runs */
function findingTrend({ id, title, trend, warning, points }, runs) {
  const byRun = new Map(points.map((point) => [point.run_id, point]));
  const lastSkewed = points.findLast((point) => point.skewed);
  const charts = MEASURES.map(([label, measure, unit]) => {
    const series = runs.map((run) => {
      const point = byRun.get(run.id);
      const isHot = point?.skewed ?? false;
      return { ms: run.start_ms, value: point?.[measure] ?? null, href: addressOf.run(run.id, isHot ? id : ''), isHot };
    });
    return seriesChart(series, { title: label, across: ACROSS, unit, shape: 'line', height: 170 });
  });
  const name = capitalized(title);
  return card([badge(trend), ' ', lastSkewed ? link(addressOf.run(lastSkewed.run_id, id), name) : name],
    warning && notice('doubtful', warning),
    h('div', 'columns three', charts));
}

/** @param {JobHistory} history */
function findingTrends({ findings, runs }) {
  if (!findings.length) return emptyState('No skew in these runs', 'A finding will be followed here from run to run.');
  const cards = h('div', 'stack roomy');
  const pages = pager(findings, 4, (page) => fill(cards, page.map((finding) => findingTrend(finding, runs))));
  return [cards, pages.element];
}

/** @param {URLSearchParams} query @param {string} job @returns {Promise<View>} */
export async function jobView(query, job) {
  const offset = Number(query.get('offset'));
  /** @type {JobHistory} */
  const history = await get(path`v1/jobs/${job}/history`, { limit: MOST_RUNS, offset });
  const { runs } = history;
  const newest = runs.at(-1);
  if (!newest) return { title: job, content: emptyState('No older runs', link(addressOf.job(job), 'See the newest')) };
  const fixed = history.findings.filter((finding) => finding.trend === 'fixed').length;
  const absent = history.findings.filter((finding) => finding.trend === 'absent').length;
  const losses = runs.map((run) => ({
    ms: run.start_ms, value: run.lost_ms, href: addressOf.run(run.id), isHot: run.findings > 0,
  }));
  const hasPrevious = (/** @type {RunSummary} */ run) => run !== runs[0] || history.next !== null;
  return {
    title: job,
    content: [
      pageHeader({
        above: link('#/jobs', 'Jobs'),
        title: job,
        facts: [
          `${plural(runs.length, 'run')} since ${date(runs[0].start_ms)}`,
          `${duration(runs.reduce((sum, run) => sum + run.lost_ms, 0))} lost`,
          `${plural(history.findings.length - fixed - absent, 'open finding')}, ${fixed} fixed`,
        ],
        actions: [
          history.next && olderRunsLink(addressOf.job(job), offset + MOST_RUNS),
          !offset && h('a', { class: 'button', href: addressOf.run(newest.id) }, 'Newest run'),
        ],
      }),
      runs.length === 1
        ? notice('plain', 'One run makes no trend. Post a log after every run to see skew arrive, and a fix work.')
        : card('Time lost to skew',
          seriesChart(losses, { title: 'Time lost', across: ACROSS, unit: 'ms', shape: 'columns' })),
      findingTrends(history),
      card('Runs', runsTable(runs.toReversed(), {
        label: 'Compare', cell: (run) => hasPrevious(run) && link(addressOf.comparison(run.id), 'with previous'),
      })),
      dropZone(job),
    ],
  };
}
