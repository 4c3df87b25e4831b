// What a run showed, and runs as rows of a table.
import { addressOf } from '../address.js';
import { h } from '../dom.js';
import { capitalized, date, duration, ratio } from '../format.js';
import { badge, link } from './basics.js';
import { numbers, table } from './table.js';

/** Why a run cannot tell. @type {Record<string, string>} */
const FLAWS = { incomplete: 'incomplete', failed: 'failed', lost_events: 'events lost', no_stages: 'no stages' };

/** @param {{outcome: string}} run */
export function flawBadge({ outcome }) {
  return outcome !== 'whole' && badge(FLAWS[outcome] ?? outcome, outcome === 'failed' ? 'bad' : 'doubtful');
}

/** Only a run that was seen to be even is green. @param {RunSummary} run */
function verdictOf(run) {
  const headline = h('span', {}, capitalized(run.headline ?? ''));
  if (run.verdict === 'skewed') return [badge(run.severity), headline];
  if (run.slow_tasks) return [badge(run.slow_tasks.severity), badge('slow task'), headline];
  if (run.verdict === 'even') return badge('no skew', 'good');
  return badge(run.verdict === 'partly_judged' ? 'partly judged' : 'could not tell');
}

/** @param {RunSummary} run */
export function runOutcome(run) {
  return h('span', 'outcome',
    verdictOf(run),
    run.findings > 1 && h('span', 'muted', `+${run.findings - 1} more`),
    flawBadge(run));
}

/** @param {RunSummary} run */
export function labelsOf(run) {
  return Object.entries(run.labels).map(([name, value]) => h('code', 'tag', `${name}:${value}`));
}

/** A run that could not tell has lost an unknown time, not none. @param {RunSummary} run */
export const knownLoss = (run) => (run.verdict === 'unknown' ? null : run.lost_ms);

/** @param {RunSummary[]} runs @param {import('./table.js').Column<RunSummary>} second */
export function runsTable(runs, second) {
  return table('Runs', runs, [
    { label: 'Started', rank: (run) => run.start_ms, cell: (run) => link(addressOf.run(run.id), date(run.start_ms)) },
    second,
    { label: 'Worst finding', kind: 'text', cell: (run) => [runOutcome(run), ' ', labelsOf(run)] },
    numbers('Ratio', (run) => run.max_ratio, (value) => (value ? ratio(value) : '–')),
    numbers('Time lost', (run) => knownLoss(run) ?? -1, (ms) => (ms < 0 ? '–' : duration(ms))),
    numbers('Duration', (run) => run.end_ms - run.start_ms, duration),
  ], { keepsPlace: true });
}
