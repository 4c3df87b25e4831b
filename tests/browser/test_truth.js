// The page says only what happened.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';

import { duration } from '../../api/web/format.js';
import {
  cellsOf, closeBrowser, figure, follow, openPage, press, sees, startServer, storeCounts, validate, visit,
} from './harness.js';
import { cutOff, fixture, lab, labCounts, labLog, labSamples, longRun, madeUpNights } from './logs.js';

after(closeBrowser);

const trendsOn = (page) => page.locator('h2 > .badge').allInnerTexts();

async function assertNothingGreen(page) {
  assert.deepEqual(await page.locator('main .good').allInnerTexts(), []);
}

test('a comparison and the job agree, whichever run was posted last', async (t) => {
  const server = await startServer(t);
  const later = await server.postRun(lab('join_below_threshold'), '?job=j');
  const earlier = await server.postRun(lab('join_aqe_handled'), '?job=j');
  const page = await openPage(t, server, { at: `#/runs/${earlier}` });
  await follow(page, 'Compare');
  await sees(page, 'The run that you opened started first');
  assert.deepEqual(await trendsOn(page), ['New']);
  assert.equal(await page.getByLabel('Compare with').inputValue(), later);
  for (const address of [`#/runs/${later}/compare`, '#/jobs/j']) {
    await visit(page, address);
    assert.deepEqual(await trendsOn(page), ['New']);
  }
});

test('a run that was cut off is marked, and passed over', async (t) => {
  const server = await startServer(t);
  for (const log of [lab('join_aqe_off'), cutOff(labLog('join_skew_rule_off')), lab('join_shuffled_hash')]) {
    await server.postRun(log, '?job=j');
  }
  const page = await openPage(t, server, { at: '#/jobs/j' });
  assert.match((await cellsOf(page, 'Runs')).slice(6, 11).join(), /Could not tell\s*Incomplete,–,–$/);
  await sees(page.locator('.chart').first(), '?');
  await follow(page, 'with previous');
  await sees(page, /Passed over.*Incomplete/);
  assert.deepEqual(await trendsOn(page), ['Steady']);
  await visit(page, '#/jobs');
  assert.match(await page.locator('.sparkline').getAttribute('aria-label'), /s, unknown, /);
  assert.equal(await page.locator('.sparkline rect').count(), 2);
});

test('a run that failed or lost events could not tell, in every view', async (t) => {
  const server = await startServer(t);
  const page = await openPage(t, server);
  for (const name of ['crash_task', 'crash_driver', 'stage_end_dropped']) {
    await visit(page, `#/runs/${await server.postRun(fixture(`cases/gate/${name}`), `?job=${name}`)}`);
    await sees(page, 'This run could not tell whether there is skew.');
    await assertNothingGreen(page);
  }
  for (const address of ['#/jobs/crash_task', '#/runs', '#/jobs']) {
    await visit(page, address);
    await sees(page, 'Could not tell');
    await assertNothingGreen(page);
  }
  assert.equal((await cellsOf(page, 'Jobs'))[1], 'unknown');
  await visit(page, `#/runs/${await server.postRun(fixture('kinds/small_results'))}`);
  await sees(page, /No skew was seen, but \d+ stages? could not be judged/);
  await visit(page, `#/runs/${await server.postRun(lab('healthy_join'))}`);
  await sees(page.locator('.notice.good'), 'No skew to fix.');
});

test('a job whose only finding is a medium slow task lists it', async (t) => {
  const server = await startServer(t, { flags: ['--medium-seconds', '1'] });
  const id = await server.postRun(lab('slow_task'), '?job=j');
  const page = await openPage(t, server, { at: `#/runs/${id}` });
  await sees(page, 'A slow task held this run up.');
  for (const address of ['#/jobs', '#/jobs/j', '#/runs']) {
    await visit(page, address);
    assert.match(await page.locator('.outcome').first().innerText(), /^Medium\s*Slow task\s*\w+/);
    await assertNothingGreen(page);
  }
});

test("a plan is of the run on screen, and never another job's", async (t) => {
  const server = await startServer(t);
  const outer = await server.postRun(lab('join_full_outer'), '?job=a');
  const inner = await server.postRun(lab('join_below_threshold'), '?job=a');
  const sameQuery = await server.postRun(lab('join_many_partitions'), '?job=b');
  await server.call('POST', '/v1/hot-keys/payments.merchant_id', labCounts('join_full_outer'));
  const page = await openPage(t, server);
  async function plan(run, name) {
    await visit(page, `#/runs/${run}`);
    await page.getByLabel('Plan name').fill(name);
    assert.equal(await page.locator('.steps .figures').count(), 0);
    await press(page, 'Make the plan');
  }
  await plan(outer, 'outer');
  await sees(page, /plan's own full.outer join/);
  await plan(inner, 'inner');
  await sees(page, "plan's own inner join");
  await plan(sameQuery, 'inner');
  await sees(page.getByRole('alert'), 'Another query has a plan of this name');
  const { plans } = await server.call('GET', '/v1/plans');
  assert.deepEqual(plans.map(({ job, run, version }) => [job, run, version]), [['a', inner, 1], ['a', outer, 1]]);
});

test('counts that come after the plan make a plan that uses them, and swapped samples are told', async (t) => {
  const server = await startServer(t);
  const page = await openPage(t, server, { at: `#/runs/${await server.postRun(lab('join_aqe_off'))}` });
  await press(page, 'Make the plan');
  await sees(page, 'No keys have been counted');
  await storeCounts(page, labCounts('join_aqe_off'));
  await sees(page, 'Stored payments.merchant_id');
  assert.equal(await figure(page, 'Strategy'), 'Salt');
  assert.doesNotMatch(await page.locator('.steps').innerText(), /would now be better|left as it is/);

  const { left, right } = labSamples();
  await validate(page, right, left);
  assert.equal(await page.locator('.verdict').innerText(), 'Same rows, worse load');
  await sees(page, 'Check that the samples are not swapped');
  await validate(page, left, right);
  await sees(page.locator('.notice.good'), 'Passed');
});

test('a plan that counts from elsewhere have outdated is made again by one button', async (t) => {
  const server = await startServer(t);
  const { run, findings } = await server.call('POST', '/v1/runs', lab('join_aqe_off'));
  await server.call('PUT', `/v1/plans/p?run=${run.id}`, JSON.stringify({ finding: findings[0].id }));
  const { why } = await server.call('GET', '/v1/plans/p');
  await server.call('POST', '/v1/hot-keys/payments.merchant_id', labCounts('join_aqe_off'));
  const page = await openPage(t, server, { at: '#/plans/p' });
  await sees(page, 'Salt would now be better');
  assert.equal(await page.getByText(why).count(), 0);
  await press(page, 'Plan it again');
  await sees(page.locator('.figure'), 'Salt');
});

test('long histories give true totals, and page both ways', async (t) => {
  const server = await startServer(t);
  const night = madeUpNights();
  for (let day = 0; day < 130; day++) await server.postRun(night(day), '?job=j');
  for (let day = 1; day <= 115; day++) await server.call('POST', '/v1/hot-keys/t', `k,count\n1,${day}\n`);
  const { total_lost_ms: lost } = await server.call('GET', '/v1/jobs/j');
  const page = await openPage(t, server);
  for (const [address, noun, total] of [['#/jobs/j', 'Runs', 130], ['#/hot-keys/t', 'Snapshots', 115]]) {
    await visit(page, address);
    await sees(page, `${noun} 1–100 of ${total}`);
    await follow(page, 'Older');
    await sees(page, `${noun} 101–${total} of ${total}`);
    await sees(page, `${total} ${noun.toLowerCase()}`);
    assert.equal(await page.getByRole('link', { name: /^Older/ }).count(), 0);
    assert.equal(await page.getByText('This is an old snapshot').count(), 0);
    await follow(page, 'Newer');
    await sees(page, `${noun} 1–100 of ${total}`);
  }
  await visit(page, '#/jobs/j');
  await sees(page, `${duration(lost)} lost in all`);
});

test('NULL stands first where it is the hottest key', async (t) => {
  const server = await startServer(t);
  const page = await openPage(t, server, { at: `#/runs/${await server.postRun(lab('join_null_keys'))}` });
  await storeCounts(page, labCounts('join_null_keys'));
  await sees(page, 'The hottest key is NULL');
  await follow(page.locator('.form-outcome'), /merchant_id/);
  const [key, rows, share] = await cellsOf(page, 'Hottest keys');
  assert.deepEqual([key, rows, await figure(page, 'Hottest key')], ['NULL', '3,299,068', share]);
  await visit(page, '#/hot-keys');
  assert.equal((await cellsOf(page, 'Hot-key tables'))[2], share);
});

test('a very long run loads only the stretch of stages around its finding', async (t) => {
  const server = await startServer(t);
  const { run, findings } = await server.call('POST', '/v1/runs', longRun(5200));
  const finding = findings.find(({ stage_id: stage }) => stage >= 3000 && stage < 4000);
  const page = await openPage(t, server, { at: `#/runs/${run.id}?finding=${finding.id}` });
  await sees(page, 'Stages 3,001–4,000 of 5,200');
  await sees(page.locator('.callout'), `Stage ${finding.stage_id}`);
  await press(page, 'Earlier stages');
  await sees(page, 'Stages 2,001–3,000 of 5,200');
  await page.getByLabel('Stage to go to').fill('5100');
  await press(page, 'Go');
  await sees(page, 'Stages 5,001–5,200 of 5,200');
  await page.getByRole('button', { pressed: true, name: /./ }).and(page.locator('[data-finding]')).click();
  await sees(page, 'Stages 3,001–4,000 of 5,200');
  const asked = await page.evaluate(() => performance.getEntriesByType('resource').map((entry) => entry.name));
  assert.deepEqual(asked.filter((url) => url.includes('/stages?') || url.endsWith('/stages'))
    .map((url) => new URL(url).searchParams.get('limit')), Array(4).fill('1000'));
});
