// usage: page_timings.js SMALL_LOG LARGE_LOG ROLLING_FOLDER STREAM_LOG
// Times the page by the browser's own clock, from a user's last action until the frame that shows its result.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';

import { plural } from '../../api/web/format.js';
import { ROOT, closeBrowser, folderOf, openPage, press, startServer, unfold, visit } from '../browser/harness.js';
import { csv, lab, labCounts, labSamples, madeUpNights, runWithPlugin } from '../browser/logs.js';

const ROUNDS = 3;
const SMALL_ROLLING = join(ROOT, 'tests/fixtures/containers/eventlog_v2_local-1798881354283');
const [smallLog, largeLog, largeRolling, streamLog] = process.argv.slice(2);

const cleanups = [];
const scope = { after: (cleanup) => cleanups.push(cleanup) };

/** In the page: starts a stopwatch at each action, and stops it when the view has the text. */
function arm(text) {
  const listening = new AbortController();
  let started;
  for (const name of ['click', 'change', 'go']) {
    addEventListener(name, () => (started = performance.now()), { capture: true, signal: listening.signal });
  }
  window.timing = new Promise((resolve, reject) => {
    const patience = setTimeout(() => reject(new Error(`the page did not show "${text}"`)), 60000);
    const main = document.querySelector('main');
    const observer = new MutationObserver(() => {
      if (!started || main.ariaBusy || !main.textContent.includes(text)) return;
      clearTimeout(patience);
      observer.disconnect();
      listening.abort();
      requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - started)));
    });
    observer.observe(main, { subtree: true, childList: true, attributes: true });
  });
}

/** The median time that `act` takes to show `text`, after one round to warm up. */
async function time(page, { prepare, act, text }) {
  const times = [];
  for (let round = 0; round <= ROUNDS; round++) {
    await prepare?.(round);
    await page.evaluate(arm, text);
    await act(round);
    times.push(await page.evaluate(() => window.timing));
  }
  return times.slice(1).sort((a, b) => a - b)[Math.floor(ROUNDS / 2)];
}

/** A view that is certain to differ from the next. */
const leave = (page) => visit(page, `#/hot-keys?${Math.random()}`);

function opening(page, address, text) {
  const act = () => page.evaluate((hash) => {
    dispatchEvent(new Event('go'));
    location.hash = hash;
  }, address);
  return time(page, { prepare: () => leave(page), act, text });
}

function uploading(page, server, input, path) {
  async function prepare() {
    await leave(page);
    const { runs } = await server.call('GET', '/v1/runs');
    for (const { id } of runs) await fetch(`${server.ownUrl}/v1/runs/${id}`, { method: 'DELETE' });
  }
  return time(page, { prepare, act: () => page.locator(input).setInputFiles(path), text: 'Stage timeline' });
}

async function timeRuns(page, server, note, size) {
  note('Upload a log, and see its run', size.log, await uploading(page, server, '#log-files', size.logPath));
  note('Upload a rolling folder', size.rolling, await uploading(page, server, '#log-folder', size.rollingPath));
  const url = `${server.ownUrl}/v1/runs`;
  const posted = execFileSync('curl', ['-sSf', '--noproxy', '*', '-XPOST', '-T', size.runPath, url]);
  note('Open a run', size.run, await opening(page, `#/runs/${JSON.parse(posted).run.id}`, 'The cure'));
}

async function timeJobs(page, server, note, { jobs, runs, cures }) {
  const night = madeUpNights();
  let newest;
  for (let number = 0; number < runs; number++) newest = await server.postRun(night(number), '?job=long');
  for (let number = 0; number < jobs; number++) await server.postRun(night(runs + number), `?job=job-${number}`);
  note('List the jobs', plural(jobs, 'job'), await opening(page, '#/jobs', 'Ranked by'));
  note('Compare two runs', plural(runs, 'run'), await opening(page, `#/runs/${newest}/compare`, 'Later run'));
  note('Open a job', plural(runs, 'run'), await opening(page, '#/jobs/long', 'Time lost to skew'));
  note('Accept a finding', plural(runs, 'run'), await time(page, {
    async prepare(round) {
      if (round) await press(page, 'Withdraw');
      await unfold(page, 'Accept this finding');
      await page.getByLabel('Reason').fill('Known');
      await page.getByLabel('Last day').fill(`${new Date().getFullYear() + 1}-01-31`);
    },
    act: () => press(page, 'Accept'),
    text: 'Accepted until',
  }));
  runWithPlugin(server.ownUrl, [1, 2], cures);
  note("See the plugin's cures", plural(cures, 'cure'), await opening(page, '#/jobs/nightly', 'saved in all'));
  note('Stop a cure', plural(cures, 'cure'), await time(page, {
    async prepare(round) {
      if (round) await press(page, 'Resume');
      await page.getByText('Resume').waitFor({ state: 'detached' });
    },
    act: () => press(page, 'Stop'),
    text: 'Resume',
  }));
}

async function timeCode(page, server, note, { coldKeys, sampleRows }) {
  const cold = csv(Array.from({ length: coldKeys }, (_, key) => [2000000 + key, 2])).replaceAll('"', '');
  const folder = folderOf(scope, { counts: `${labCounts('join_aqe_off')}${cold}`, ...labSamples(sampleRows) });
  const choose = (label, name) => page.getByLabel(label).setInputFiles(join(folder, name));
  const address = `#/runs/${await server.postRun(lab('join_aqe_off'))}`;
  const keys = plural(coldKeys + 200, 'key');
  const afresh = () => leave(page).then(() => visit(page, address));
  note('Store counts, and see the key', keys, await time(page, {
    prepare: () => afresh().then(() => choose('Or a file', 'counts')),
    act: () => press(page, 'Store counts'),
    text: 'The hottest key is',
  }));
  note('Make a plan, and see its code', keys, await time(page, {
    async prepare(round) {
      if (round) await fetch(`${server.ownUrl}/v1/plans/plan`, { method: 'DELETE' });
      await afresh();
      await page.getByLabel('Plan name').fill('plan');
    },
    act: () => press(page, 'Make the plan'),
    text: 'def join(',
  }));
  note('Validate it', plural(sampleRows, 'row'), await time(page, {
    prepare: () => choose('Left sample', 'left').then(() => choose('Right sample', 'right')),
    act: () => press(page, 'Validate'),
    text: 'Rows on the sample',
  }));
  note('Open a hot-key table', keys, await opening(page, '#/hot-keys/payments.merchant_id', 'Hottest keys'));
}

const SIZES = [
  { log: '1.4 MB', logPath: smallLog, rolling: '12 parts', rollingPath: SMALL_ROLLING, run: 'a lab job',
    runPath: smallLog, jobs: 3, runs: 2, cures: 1, coldKeys: 0, sampleRows: 4000 },
  { log: '801 MB', logPath: largeLog, rolling: '801 MB in zstd', rollingPath: largeRolling, run: '100,000 batches',
    runPath: streamLog, jobs: 1000, runs: 1000, cures: 200, coldKeys: 2000000, sampleRows: 2000000 },
];

const rows = new Map();
function addFigure(label, input, ms) {
  rows.set(label, `${rows.get(label) ?? ''}${ms.toFixed(0).padStart(7)} ms  ${input.padEnd(16)}`);
}
try {
  for (const size of SIZES) {
    const server = await startServer(scope);
    const page = await openPage(scope, server);
    for (const part of [timeRuns, timeJobs, timeCode]) await part(page, server, addFigure, size);
  }
} finally {
  for (const [label, figures] of rows) console.log(`  ${label.padEnd(34)}${figures}`);
  for (const cleanup of cleanups) await cleanup();
  await closeBrowser();
}
