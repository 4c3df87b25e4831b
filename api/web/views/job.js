// A job: what cures it, the time that it loses, and each finding across its runs.
import { addressOf, path } from '../address.js';
import { get } from '../api.js';
import { seriesChart } from '../charts/series.js';
import { fill, h } from '../dom.js';
import { capitalized, date, duration, plural } from '../format.js';
import { acceptForm, acceptanceNotice } from '../parts/accept.js';
import { badge, card, disclosure, emptyState, link, notice, pageHeader } from '../parts/basics.js';
import { settingsFile } from '../parts/cure.js';
import { curesCard, loadCures } from '../parts/job_cures.js';
import { offsetOf, pageLinks } from '../parts/paging.js';
import { knownLoss, runOutcome, runsTable } from '../parts/runs.js';
import { pager } from '../parts/table.js';
import { dropZone } from '../uploads/drops.js';

const MOST_RUNS = 100;
const ACROSS = 'Run';

/** @type {[string, 'ratio' | 'hot_bytes' | 'lost_ms', Unit][]} */
const MEASURES = [
  ['Data ratio', 'ratio', 'ratio'],
  ['Hot partition', 'hot_bytes', 'bytes'],
  ['Time lost', 'lost_ms', 'ms'],
];

/** @param {FindingHistory} finding */
const isOpen = ({ trend }) => trend !== 'fixed' && trend !== 'absent';

/** @param {FindingHistory} finding @param {RunSummary[]} runs */
function findingCharts({ id, points }, runs) {
  const byRun = new Map(points.map((point) => [point.run_id, point]));
  return MEASURES.map(([label, measure, unit]) => {
    const series = runs.map((run) => {
      const point = byRun.get(run.id);
      const isHot = point?.skewed ?? false;
      return {
        ms: run.start_ms, value: point?.[measure] ?? null, href: addressOf.run(run.id, isHot ? id : ''), isHot,
        isUnsure: run.outcome !== 'whole',
      };
    });
    return seriesChart(series, { title: label, across: ACROSS, unit, shape: 'line', height: 170 });
  });
}

/** @param {FindingHistory} finding @param {JobHistory} history @param {Acceptance} [acceptance] */
function findingTrend(finding, { job, runs }, acceptance) {
  const { id, title, trend, warning, points } = finding;
  const lastSkewed = points.findLast((point) => point.skewed);
  const name = capitalized(title);
  return card([badge(trend), ' ', lastSkewed ? link(addressOf.run(lastSkewed.run_id, id), name) : name],
    trend === 'absent' && h('p', 'muted', 'Its query did not run lately, so nothing shows that it is fixed.'),
    warning && notice('doubtful', warning),
    acceptance && acceptanceNotice(job, acceptance),
    h('div', 'columns three', findingCharts(finding, runs)),
    isOpen(finding) && (!acceptance || acceptance.expired) && acceptForm(job, id));
}

/** @param {JobHistory} history @param {Acceptance[]} accepted */
function findingTrends(history, accepted) {
  const { job, findings } = history;
  const cards = h('div', 'stack roomy');
  const cardOf = (/** @type {FindingHistory} */ finding) =>
    findingTrend(finding, history, accepted.find(({ id }) => id === finding.id));
  const pages = pager(findings, 4, (page) => fill(cards, page.map(cardOf)), { placeKey: 'findings' });
  const others = accepted.filter(({ id }) => !findings.some((finding) => finding.id === id));
  return [
    cards,
    pages.element,
    others.length > 0 && card('Accepted, but not in these runs',
      others.map((entry) => [h('p', {}, capitalized(entry.title ?? entry.id)), acceptanceNotice(job, entry)])),
  ];
}

/** @param {JobSummary} summary */
function newestRunCard({ job, newest_run: newest, newest_whole_run: whole }) {
  /** @param {string} label @param {RunSummary} run */
  const line = (label, run) =>
    h('p', {}, link(addressOf.run(run.id), `${label}, ${date(run.start_ms)}`), ' ', runOutcome(run));
  return h('section', 'card stack snug',
    line('Newest run', newest),
    whole && whole.id !== newest.id && line('Newest whole run', whole),
    disclosure("The job's settings file", () => h('div', 'stack snug', settingsFile(job))));
}

/** @param {RunSummary[]} runs oldest first */
function lossCard(runs) {
  const losses = runs.map((run) => ({
    ms: run.start_ms, value: knownLoss(run), href: addressOf.run(run.id), isHot: run.findings > 0,
    isUnsure: run.outcome !== 'whole',
  }));
  return card('Time lost to skew',
    seriesChart(losses, { title: 'Time lost', across: ACROSS, unit: 'ms', shape: 'columns' }),
    losses.some((loss) => loss.isUnsure) && h('p', 'muted', 'A question mark is a run that failed or was cut off.'));
}

/** @param {JobSummary} summary @param {JobHistory} history */
function jobFacts({ runs, total_lost_ms: lost }, { findings, previous }) {
  const fixed = findings.filter((finding) => finding.trend === 'fixed').length;
  return [
    plural(runs, 'run'),
    lost > 0 && `${duration(lost)} lost in all`,
    !previous && findings.length > 0 && `${plural(findings.filter(isOpen).length, 'open finding')}, ${fixed} fixed`,
  ];
}

/** @param {URLSearchParams} query @param {string} job @returns {Promise<View>} */
export async function jobView(query, job) {
  const offset = offsetOf(query);
  /** @type {[JobSummary, JobHistory, {accepted: Acceptance[]}, JobCures]} */
  const [summary, history, { accepted }, cures] = await Promise.all([
    get(path`v1/jobs/${job}`),
    get(path`v1/jobs/${job}/history`, { limit: MOST_RUNS, offset }),
    get(path`v1/jobs/${job}/accepted`),
    loadCures(job),
  ]);
  const { runs } = history;
  if (!runs.length) {
    return { title: job, job, content: emptyState('No older runs', link(addressOf.job(job), 'See the newest')) };
  }
  const hasPrevious = (/** @type {RunSummary} */ run) => run !== runs[0] || history.next !== null;
  return {
    title: job,
    job,
    content: [
      pageHeader({
        above: link('#/jobs', 'Jobs'),
        title: job,
        facts: jobFacts(summary, history),
        actions: pageLinks('Runs', history, offset, runs.length),
      }),
      offset > 0
        ? notice('plain', `These are older runs. Trends are as they stood on ${date(runs[runs.length - 1].start_ms)}.`)
        : [newestRunCard(summary), cures.total > 0 && curesCard(job, cures)],
      summary.runs === 1
        ? notice('plain', 'One run makes no trend. Post a log after every run to see skew arrive, and a fix work.')
        : lossCard(runs),
      findingTrends(history, accepted),
      card('Runs', runsTable(runs.toReversed(), {
        label: 'Compare', cell: (run) => hasPrevious(run) && link(addressOf.comparison(run.id), 'with previous'),
      })),
      dropZone(job),
    ],
  };
}
