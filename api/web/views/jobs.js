// Jobs, ranked by the time that skew costs them.
import { addressOf } from '../address.js';
import { get, getAll } from '../api.js';
import { largest } from '../charts/axes.js';
import { sparkline } from '../charts/series.js';
import { h } from '../dom.js';
import { count, date, duration, plural } from '../format.js';
import { link, metered, pageHeader } from '../parts/basics.js';
import { runOutcome } from '../parts/runs.js';
import { sourcesCard, waysIn } from '../parts/sources.js';
import { filtered, numbers, table } from '../parts/table.js';
import { dropZone } from '../uploads/drops.js';

/** @param {JobSummary[]} jobs */
function ranking(jobs) {
  const worst = largest(jobs.map((job) => job.lost_ms));
  return filtered('Filter jobs', jobs, (job) => job.job, (shown) => table('Jobs', shown, [
    { label: 'Job', kind: 'text', cell: ({ job }) => h('strong', {}, link(addressOf.job(job), job)) },
    numbers('Lost in a run', (job) => (job.lost_ms || job.newest_whole_run ? job.lost_ms : -1),
      (ms) => (ms < 0 ? 'unknown' : metered(duration(ms), ms, worst, 'hot'))),
    { label: 'Newest run', kind: 'text', cell: ({ newest_run: run }) =>
      h('a', { class: 'plain-link', href: addressOf.run(run.id), title: date(run.start_ms) }, runOutcome(run)) },
    { label: 'Last runs', cell: (job) => job.runs > 1 && sparkline(job.recent_lost_ms, job.recent_whole) },
    numbers('Runs', (job) => job.runs),
    numbers('Lost in all', (job) => job.total_lost_ms, (ms) => (ms ? duration(ms) : '–')),
  ], { keepsPlace: true }));
}

/** @param {JobSummary[]} jobs */
function rankingFacts(jobs) {
  const skewed = jobs.filter((job) => job.lost_ms > 0).length;
  const slow = jobs.filter((job) => job.newest_run.verdict === 'slow_task').length;
  const unsure = jobs.filter((job) => job.newest_run.verdict === 'unknown').length;
  return [
    'Ranked by time lost to skew',
    `${count(skewed)} of ${plural(jobs.length, 'job')} affected`,
    slow > 0 && `${count(slow)} with a slow task`,
    unsure > 0 && `${count(unsure)} whose newest run could not tell`,
  ];
}

/** @returns {Promise<View>} */
export async function jobsView() {
  /** @type {[JobSummary[], {sources: Source[]}]} */
  const [jobs, { sources }] = await Promise.all([getAll('v1/jobs', 'jobs'), get('v1/sources')]);
  const facts = jobs.length ? rankingFacts(jobs) : ['Find out why one task does most of the work, and get the fix.'];
  return {
    title: 'Jobs',
    content: [
      pageHeader({ title: 'Jobs', facts }),
      dropZone(),
      sourcesCard(sources),
      jobs.length ? h('div', 'card stack', ranking(jobs)) : waysIn(),
    ],
  };
}
