// The page in a real browser, against the real program. Any console message fails a test.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';

import {
  IS_FIREFOX, PHONE, cellsOf, closeBrowser, drop, figure, follow, heading, openPage, press, sees, startServer,
  storeCounts, unfold, uploadsOf, validate, visit,
} from './harness.js';
import { csv, lab, labLog, longRun, renamedJoin } from './logs.js';

const HOSTILE = {
  job: '<script>alert("job")</script> a/b?c#d%20 & \'é\'',
  column: '<img src=x onerror=alert`column`>"&\'',
  callSite: '<img/src=x/onerror=alert`site`>',
  table: '<iframe src=javascript:alert(1)>/../?x=1#%',
  plan: '"><svg onload=alert(2)>/%2F?',
  key: '</td><img src=x onerror=alert("key")>',
  newKey: '=cmd|\u202e<b>',
};

after(closeBrowser);

async function assertNoMarkupFromUsers(page) {
  assert.equal(await page.locator('main :is(script, img, image, iframe, b, [onerror], [onload])').count(), 0);
}

function hostileSamples() {
  const cold = Array.from({ length: 500 }, (_, index) => `m${index}`);
  const left = Array.from({ length: 4000 }, (_, id) => [id, id % 2 ? HOSTILE.key : cold[(id / 2) % cold.length]]);
  const right = [HOSTILE.key, ...cold].map((key) => [key, '<b>label</b>']);
  return { left: csv([['id', HOSTILE.column], ...left]), right: csv([[HOSTILE.column, 'label'], ...right]) };
}

test('a dropped log leads to a validated plan, and hostile names stay text', async (t) => {
  const server = await startServer(t);
  const page = await openPage(t, server);
  await heading(page, 'No runs yet');

  await drop(page.locator('main'), { '<b>log': renamedJoin(HOSTILE) });
  await heading(page, `Stage 4: inner join of payments and merchants on ${HOSTILE.column}`);
  const runAddress = page.url();
  assert.equal(await figure(page, 'Data ratio'), '59×');
  assert.match(await page.locator('.side.is-hot').innerText(), /Left.*Hot side.*payments.*6,000,000 rows/s);
  await sees(page, 'Hot task: 118 MiB');
  await sees(page, HOSTILE.callSite);
  await press(page.locator('.best-advice'), 'Copy');
  await sees(page, 'Copied');
  if (!IS_FIREFOX) { // Firefox lets no script read the clipboard unasked.
    assert.equal(await page.evaluate(() => navigator.clipboard.readText()), '--conf spark.sql.adaptive.enabled=true');
  }

  await unfold(page, 'The probe, to run on your Spark');
  await sees(page, 'def probe(');
  await page.locator('summary strong', { hasText: /^Salt$/ }).click();
  await press(page, 'Get the code from key counts');
  await page.keyboard.insertText(csv([[HOSTILE.column, 'count'], [HOSTILE.key, 2758765], ['m1', 12]]));
  await press(page, 'Store counts');
  await sees(page.getByRole('table', { name: 'Hot keys of the finding' }), JSON.stringify(HOSTILE.key));

  await page.getByLabel('Plan name').fill(HOSTILE.plan);
  await press(page, 'Make the plan');
  await sees(page, 'def join(');
  assert.equal(await figure(page, 'Strategy'), 'Salt');
  await sees(page, 'Version 1 has not been validated.');
  const samples = hostileSamples();
  await drop(page.getByLabel('Left sample'), { 'left.csv': samples.left });
  await page.getByLabel('Right sample').setInputFiles({
    name: 'right.csv', mimeType: 'text/csv', buffer: Buffer.from(samples.right),
  });
  await press(page, 'Validate');
  assert.equal(await page.locator('.verdict').innerText(), 'Passed');
  assert.deepEqual((await cellsOf(page, 'Rows on the sample')).slice(0, 3), ['In the result', '4,000', '4,000']);
  assert.equal(page.url(), runAddress);
  await assertNoMarkupFromUsers(page);

  await follow(page, HOSTILE.plan);
  await heading(page, HOSTILE.plan);
  await page.reload();
  assert.equal(await page.locator('.verdict').innerText(), 'Passed');
  const [key, rows] = await cellsOf(page, 'Hot keys of the plan');
  assert.deepEqual([key, rows], [JSON.stringify(HOSTILE.key), '2,758,765']);
  await press(page, 'Scala');
  await sees(page, 'import org.apache.spark');
  await assertNoMarkupFromUsers(page);

  await follow(page, 'Jobs');
  await follow(page, HOSTILE.job);
  await heading(page, HOSTILE.job);
  assert.equal(await page.title(), `${HOSTILE.job} · unskew`);
  await assertNoMarkupFromUsers(page);
});

test('a salting that loses rows shows them', async (t) => {
  const server = await startServer(t);
  const manual = { salted_side: 'right', salts: 4, column: 'i', function: 'mod' };
  const spec = { join_type: 'left_outer', strategy: 'manual', manual, keys: [{ name: 'k', type: 'string' }] };
  await server.call('PUT', '/v1/plans/own', JSON.stringify({ ...spec, left: { rows: 2 }, right: { rows: 1 } }));
  const page = await openPage(t, server, { at: '#/plans/own' });
  await validate(page, csv([['k'], ['a'], [HOSTILE.key]]), 'k,i\na,1\n');
  assert.equal(await page.locator('.verdict').innerText(), 'Failed');
  await sees(page.getByRole('table', { name: 'Rows that differ' }), `k=${JSON.stringify(HOSTILE.key)}`);
  await assertNoMarkupFromUsers(page);
});

test('a hot-key table shows its drift, and every key as it is', async (t) => {
  const server = await startServer(t);
  await server.call('POST', '/v1/hot-keys/ids', 'id,count\n9007199254740993,70\n');
  const page = await openPage(t, server, { at: '#/hot-keys' });
  await page.getByLabel('Table name').fill(HOSTILE.table);
  await storeCounts(page, csv([['name', 'count'], [HOSTILE.key, 1000], ['b', 50]]));
  await heading(page, HOSTILE.table);
  const nextDay = [['name', 'count'], [HOSTILE.key, 1500], [HOSTILE.newKey, 200], ['b', 50]];
  await storeCounts(page, csv(nextDay));
  await heading(page, '2 snapshots');
  assert.deepEqual(await cellsOf(page, 'Drift'), [
    JSON.stringify(HOSTILE.key), 'Grown', '1,000', '1,500', '+50%',
    '"=cmd|\\u{202e}<b>"', 'New', 'not listed', '200', '–',
  ]);
  await assertNoMarkupFromUsers(page);

  await press(page, 'Delete');
  await follow(page, /^ids$/);
  await heading(page, 'Hottest keys');
  assert.deepEqual(await cellsOf(page, 'Hottest keys'), ['9007199254740993', '70', '100%']);
  assert.deepEqual((await server.call('GET', '/v1/hot-keys')).tables.map((table) => table.name), ['ids']);
});

test("a job's trend shows the fix, by keyboard, on a narrow screen", async (t) => {
  const server = await startServer(t);
  await server.postRun(lab('join_aqe_off'), '?job=nightly');
  await server.postRun(lab('join_aqe_handled'), '?job=nightly');
  await server.postRun(lab('window'), '?job=skewed');
  const page = await openPage(t, server, { viewport: PHONE });
  const assertFits = async () => assert(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
  async function tabTo(text) {
    for (let presses = 0; (await page.evaluate(() => document.activeElement.textContent)) !== text; presses++) {
      assert(presses < 40, `the keyboard does not reach ${text}`);
      await page.keyboard.press('Tab');
    }
    await page.keyboard.press('Enter');
  }

  await sees(page, '1 of 2 jobs affected');
  assert.equal((await cellsOf(page, 'Jobs'))[0], 'skewed');
  await assertFits();
  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const light = await background();
  await tabTo('Dark theme');
  assert.notEqual(await background(), light);

  await tabTo('nightly');
  await heading(page, 'Fixed Inner join of payments and merchants');
  await assertFits();
  await tabTo('with previous');
  await heading(page, 'Two runs compared');
  assert.deepEqual((await cellsOf(page, /Inner join/i)).slice(0, 2), ['Data ratio', '59×']);
  await assertFits();
  await page.locator('.terms a').first().press('Enter');
  await heading(page, 'Fix it in code');
  await assertFits();
});

test('thousands of stages and partitions stay a small page, in which every straggler shows', async (t) => {
  const server = await startServer(t);
  const id = await server.postRun(longRun(3000));
  const { findings } = await server.call('GET', `/v1/runs/${id}/advice`);
  const page = await openPage(t, server, { at: `#/runs/${id}` });
  const assertSmall = async () => assert((await page.locator('main *').count()) < 2500);
  await sees(page, '3,000 of 3,000 stages');
  await sees(page, 'Longest task');
  const tips = await page.locator('.chart .hot + [data-tip]').evaluateAll((all) => all.map((one) => one.dataset.tip));
  assert.equal(findings.length, 31);
  for (const { stage_id: stage } of findings) assert(tips.some((tip) => tip.startsWith(`Stage ${stage}:`)), stage);
  await assertSmall();

  const plot = await page.locator('.draggable').boundingBox();
  await page.mouse.move(plot.x + 300, plot.y + 100);
  await page.mouse.down();
  await page.mouse.move(plot.x + 400, plot.y + 100);
  await page.mouse.up();
  await sees(page, /^\d{3} of 3,000 stages/);

  await press(page, 'Next');
  await page.getByRole('table', { name: 'Findings' }).locator('td button').first().click();
  await page.reload();
  await heading(page, `Stage ${findings[6].stage_id}:`);
  await press(page, 'Zoom to the finding');
  await sees(page, /^1\d of 3,000 stages$/);
  await sees(page.locator('.chart', { has: page.locator('.chosen') }), `Stage ${findings[6].stage_id}`);
  await page.getByLabel('Filter stages').fill('step_2999');
  assert.equal((await cellsOf(page, 'Stages'))[0], '2999');

  await server.call('POST', '/v1/hot-keys/t', 'k,count\n1,900000\n');
  const spec = { partitions: 8000, strategy: 'salt', keys: ['k'], left: { hot_keys: 't', rows: 2000000 } };
  await server.call('PUT', '/v1/plans/wide', JSON.stringify(spec));
  await visit(page, '#/plans/wide');
  await sees(page, 'The 200 fullest of 8,000 partitions');
  const rows = Array.from({ length: 20000 }, (_, row) => [row, row % 2 ? 1 : row]);
  await validate(page, csv([['id', 'k'], ...rows]), 'k\n1\n2\n');
  await page.getByRole('status').locator('.hot + [data-tip^="Partition"][data-tip*="\\a 10,00"]').waitFor();
  await assertSmall();
});

test('each failure says what is wrong, and leaves a way on', async (t) => {
  const server = await startServer(t);
  const refusals = ['422', '502', 'ERR_CONNECTION_REFUSED'];
  const page = await openPage(t, server, { at: '#/plans', refusals });
  await heading(page, 'No plans yet');
  for (const address of ['#/runs/absent', '#/plans/absent', '#/nothing/here', '#/jobs/%']) {
    await visit(page, address);
    await heading(page, 'Not found');
    await follow(page, 'See all jobs');
    await heading(page, 'No runs yet');
  }

  const uploads = uploadsOf(page);
  await drop(page.locator('main'), { 'notes.txt': 'not a log\n' });
  assert.match(await uploads.getByRole('alert').innerText(), /event log/);
  await press(uploads, 'Dismiss');

  const log = labLog('join_aqe_off');
  const choosing = page.waitForEvent('filechooser');
  await page.getByLabel('Job name').fill('cut short');
  await press(page, 'Choose files');
  const buffer = Buffer.from(log.slice(0, log.lastIndexOf('{"Event"')));
  await (await choosing).setFiles({ name: 'log', mimeType: 'text/plain', buffer });
  await heading(page, 'Fix it in code');
  await sees(page, 'cut short');
  await sees(page, 'Incomplete');
  await press(page, 'Make the plan');
  await sees(page.locator('.steps .notice.doubtful'), 'No keys have been counted');
  await storeCounts(page, 'merchant_id,count\n17,many\n4,12\n');
  assert.match(await page.getByRole('alert').innerText(), /line 2/i);
  assert.match(await page.getByLabel(/^Counts/).inputValue(), /17,many/);

  await server.stop();
  await follow(page, 'Plans');
  await heading(page, 'No connection');
  await sees(page, 'Try again');
});
