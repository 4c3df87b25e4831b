// The stored runs of all jobs, newest first.
import { addressOf } from '../address.js';
import { get } from '../api.js';
import { h } from '../dom.js';
import { plural } from '../format.js';
import { link, pageHeader } from '../parts/basics.js';
import { offsetOf, pageLinks } from '../parts/paging.js';
import { runsTable } from '../parts/runs.js';
import { waysIn } from '../parts/sources.js';

const MOST_RUNS = 500;

/** @param {URLSearchParams} query @returns {Promise<View>} */
export async function runsView(query) {
  const offset = offsetOf(query);
  /** @type {Paged & {runs: RunSummary[]}} */
  const page = await get('v1/runs', { limit: MOST_RUNS, offset });
  const { runs, total } = page;
  const rows = runsTable(runs, { label: 'Job', kind: 'text', cell: ({ job }) => link(addressOf.job(job), job) });
  return {
    title: 'Runs',
    content: [
      pageHeader({
        title: 'Runs',
        facts: [plural(total, 'run'), 'The latest to start first'],
        actions: pageLinks('Runs', page, offset, runs.length),
      }),
      total ? h('div', 'card', rows) : waysIn(),
    ],
  };
}
