// Logs that are dropped or chosen go where the user meant, whole, and the page says what became of them.
import assert from 'node:assert/strict';
import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { after, test } from 'node:test';

import {
  IS_FIREFOX, ROOT, closeBrowser, drop, folderOf, follow, heading, openPage, press, sees, settled, startServer, unfold,
  uploadsOf, visit,
} from './harness.js';
import { databricksParts, lab, labLog } from './logs.js';

const ROLLING = join(ROOT, 'tests/fixtures/containers/eventlog_v2_local-1798881354283');
const ZIP = readFileSync(join(ROOT, 'tests/fixtures/containers/eventLogs-local-1798881354283.zip'));
const ROLLED = Object.fromEntries(readdirSync(ROLLING).map((name) => [name, readFileSync(join(ROLLING, name))]));

after(closeBrowser);

const runsOf = async (server) => (await server.call('GET', '/v1/runs')).runs;
const jobsOf = async (server) => (await runsOf(server)).map((run) => run.job).sort();

test('a log that another job holds moves only if the user says so', async (t) => {
  const server = await startServer(t);
  await server.postRun(lab('join_aqe_off'), '?job=mine');
  await server.postRun(lab('join_aqe_handled'), '?job=theirs');
  const page = await openPage(t, server, { at: '#/jobs/mine' });
  const uploads = uploadsOf(page);
  await drop(page.locator('main'), { log: lab('join_aqe_handled') });
  await sees(uploads, 'This run is already stored in theirs.');
  await press(uploads, 'Leave it');
  assert.deepEqual(await jobsOf(server), ['mine', 'theirs']);
  await sees(page, '1 open finding, 0 fixed');

  await drop(page.locator('main'), { log: lab('join_aqe_handled') });
  await press(uploads, 'Move it');
  await sees(uploads, 'Moved the run from theirs to mine');
  await sees(page, '0 open findings, 1 fixed');
  assert.deepEqual(await jobsOf(server), ['mine', 'mine']);
});

test("a log that is dropped on a run's page goes to its job, and one that is known gets a word", async (t) => {
  const server = await startServer(t);
  const page = await openPage(t, server, { at: `#/runs/${await server.postRun(lab('join_aqe_off'), '?job=mine')}` });
  await drop(page.locator('h1'), { log: lab('window') });
  await heading(page, 'window over payments');
  assert.deepEqual(await jobsOf(server), ['mine', 'mine']);

  await visit(page, '#/jobs');
  await drop(page.locator('main'), { log: lab('join_aqe_off') });
  await sees(uploadsOf(page), 'This run was already stored in mine');
  await follow(uploadsOf(page), 'Open the run');
  await heading(page, 'inner join of payments');
});

test('rolled parts that are dropped together make one whole run', async (t) => {
  const server = await startServer(t);
  const page = await openPage(t, server);
  await drop(page.locator('main'), databricksParts('join_aqe_off'));
  await heading(page, 'inner join of payments');
  await drop(page.locator('main'), ROLLED);
  await heading(page, 'full outer join of payments');
  assert.deepEqual((await runsOf(server)).map((run) => run.outcome), ['whole', 'whole']);
});

test('a mixed drop tells what is new, what was known and what could not be read', async (t) => {
  const server = await startServer(t);
  await server.postRun(lab('window'));
  const page = await openPage(t, server);
  await page.getByLabel('Job name').fill('payments-nightly');
  await drop(page.locator('main'), {
    ...databricksParts('join_aqe_off'), known: lab('window'), [`${'é'.repeat(120)}.zstd`]: lab('rdd_group'),
    'application_1_0001': 'not a log\n', 'history.zip': ZIP,
  });
  const uploads = uploadsOf(page);
  await sees(uploads, 'Stored 2 runs');
  await sees(uploads, 'This run was already stored');
  await sees(uploads.getByRole('alert'), 'application_1_0001');
  await sees(uploads.locator('.card', { hasText: 'history.zip' }), 'Stored');
  assert.deepEqual((await runsOf(server)).map((run) => run.outcome), Array(4).fill('whole'));
  await page.getByRole('cell', { name: '4' }).filter({ hasText: /^4$/ }).waitFor();
  assert.equal(await page.evaluate(() => document.activeElement.value), 'payments-nightly');
});

const needsDevTools = { skip: IS_FIREFOX && "only Chromium's DevTools can drag a real folder, or slow the network" };

test('a folder is one whole run, dropped or chosen', needsDevTools, async (t) => {
  const server = await startServer(t);
  const page = await openPage(t, server);
  await settled(page);
  const devTools = await page.context().newCDPSession(page);
  const data = { items: [], files: [ROLLING], dragOperationsMask: 1 };
  for (const type of ['dragEnter', 'dragOver', 'drop']) {
    await devTools.send('Input.dispatchDragEvent', { type, x: 300, y: 100, data });
  }
  await heading(page, 'full outer join of payments');

  await visit(page, '#/jobs');
  const parts = Object.entries(databricksParts('join_aqe_off')).map(([name, part]) => [`c1/eventlog/42/${name}`, part]);
  const choosing = page.waitForEvent('filechooser');
  await press(page, 'Choose a folder');
  await (await choosing).setFiles(folderOf(t, Object.fromEntries(parts)));
  await heading(page, 'inner join of payments');
  assert.deepEqual((await runsOf(server)).map((run) => run.outcome), ['whole', 'whole']);
});

test('a large upload shows its progress, and can be cancelled', needsDevTools, async (t) => {
  const server = await startServer(t);
  const page = await openPage(t, server);
  await settled(page);
  const devTools = await page.context().newCDPSession(page);
  await devTools.send('Network.enable');
  await devTools.send('Network.emulateNetworkConditions', {
    offline: false, latency: 0, downloadThroughput: -1, uploadThroughput: 30000,
  });
  await drop(page.locator('main'), { log: labLog('join_aqe_off') });
  await sees(page, /^\d+ KiB of 680 KiB$/);
  await press(page, 'Dismiss');
  await devTools.detach();
  assert.equal(await page.getByRole('progressbar').count(), 0);
  assert.deepEqual(await runsOf(server), []);
});

test('an upload that finishes leaves alone a user who has moved on', async (t) => {
  const server = await startServer(t);
  const page = await openPage(t, server, { at: `#/runs/${await server.postRun(lab('join_aqe_off'))}` });
  const address = page.url();
  await page.getByLabel('Plan name').waitFor();
  server.freeze(true);
  await drop(page.locator('h1'), { log: lab('window') });
  await page.getByLabel(/^Counts/).fill('half typed');
  server.freeze(false);
  await sees(uploadsOf(page), 'Open the run');
  assert.deepEqual([page.url(), await page.getByLabel(/^Counts/).inputValue()], [address, 'half typed']);
});

test('an empty service shows the three ways in, and a followed folder its lag and errors', async (t) => {
  const empty = await openPage(t, await startServer(t));
  for (const way of ['spark.sql.extensions=unskew.Extension', 'serve --watch', '--data-binary @eventlog']) {
    await sees(empty, way);
  }

  const folder = folderOf(t, { 'app-1.zstd': lab('join_aqe_off'), 'application_1_0002': 'not a log\n' });
  const server = await startServer(t, { flags: ['--watch', folder, '--watch-seconds', '1'] });
  const page = await openPage(t, server);
  const isRead = async () => (await (await fetch('v1/sources')).json()).sources[0].unreadable;
  while (!(await page.evaluate(isRead))) await page.waitForTimeout(200);
  await page.reload();
  await sees(page, folder);
  await sees(page, / behind$/);
  await unfold(page, '1 log could not be read');
  await sees(page.getByRole('table', { name: 'Unreadable logs' }), 'application_1_0002');
  await sees(page.getByRole('table', { name: 'Jobs' }), 'payments-nightly');
});
