// The page loses nothing that the user gave it, and hides nothing that they need.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';

import {
  PHONE, cellsOf, closeBrowser, drop, follow, heading, openPage, press, sees, startServer, storeCounts, validate, visit,
} from './harness.js';
import { fixture, lab, labCounts, labSamples, runWithPlugin } from './logs.js';

after(closeBrowser);

const fileIn = (page, label) => page.getByLabel(label).evaluate((input) => input.files[0]?.name);

test('pasted counts stay with their finding, through another finding and another view', async (t) => {
  const server = await startServer(t);
  const id = await server.postRun(fixture('cases/queries/dbt_project'));
  const page = await openPage(t, server, { at: `#/runs/${id}` });
  const counts = page.getByLabel(/^Counts/);
  const choose = (index) => page.locator('[data-finding]').nth(index).click();
  await counts.fill('first');
  await choose(1);
  assert.equal(await counts.inputValue(), '');
  await counts.fill('second');
  await follow(page, 'Plans');
  await heading(page, 'No plans yet');
  await page.goBack();
  assert.equal(await counts.inputValue(), 'second');
  await choose(0);
  assert.equal(await counts.inputValue(), 'first');
});

test('stored counts name their key in view and keep the samples; an error stands alone', async (t) => {
  const server = await startServer(t);
  const at = `#/runs/${await server.postRun(lab('join_aqe_off'))}`;
  const page = await openPage(t, server, { at, viewport: PHONE, refusals: ['422'] });
  await storeCounts(page, labCounts('join_aqe_off'));
  const named = page.locator('.form-outcome').getByText(/^Key 17 /);
  const { y, height } = await named.boundingBox();
  assert(y >= 0 && y + height <= PHONE.height, `the key is named at ${y}`);

  await press(page, 'Make the plan');
  const { left, right } = labSamples();
  await validate(page, left, right);
  await sees(page, 'Passed');
  await drop(page.getByLabel('Or a file'), { 'wrong.csv': 'wrong' });
  await storeCounts(page, 'merchant_id,count\n17,4000000\n');
  await sees(page.getByRole('alert'), 'both pasted counts and a file');
  await press(page.locator('.file-field', { hasText: 'Or a file' }), 'Clear');
  await press(page, 'Store counts');
  await sees(page, 'version 2: 1 key');
  assert.deepEqual([await fileIn(page, 'Left sample'), await fileIn(page, 'Right sample')], ['left.csv', 'right.csv']);

  await storeCounts(page, 'merchant_id,count\n17,many\n4,12\n');
  await sees(page.getByRole('alert'), /line 2/i);
  assert.equal(await page.locator('.form-outcome .good').count(), 0);
  await press(page, 'Validate');
  await sees(page, 'Passed');
  await validate(page, 'other\n1\n', right);
  await sees(page.getByRole('alert'), 'merchant_id');
  assert.equal(await page.locator('.verdict').count(), 0);
});

test('counts that are refused as ambiguous or as other columns go in by the form', async (t) => {
  const server = await startServer(t);
  const page = await openPage(t, server, { at: '#/hot-keys', refusals: ['409', '422'] });
  await page.getByLabel('Table name').fill('t');
  await storeCounts(page, 'NULL\t800000\na\t10\n');
  await sees(page.getByRole('alert'), 'choose "Written by"');
  await page.getByLabel('Written by').selectOption('spark-sql');
  await press(page, 'Store counts');
  assert.deepEqual((await cellsOf(page, 'Hottest keys')).slice(0, 2), ['NULL', '800,000']);
  await storeCounts(page, 'shop,day,count\na,b,5\n');
  await sees(page.getByRole('alert'), '"Redefine the table" ticked');
  await page.getByLabel('Redefine the table').check();
  await press(page, 'Store counts');
  await heading(page, '2 snapshots');
});

test('Back finds the list of jobs as it was left', async (t) => {
  const server = await startServer(t);
  const names = ['healthy_join', 'window', 'join_aqe_off', 'rdd_group'];
  for (const name of names) await server.postRun(lab(name), `?job=${name}`);
  const kinds = ['equal_groups', 'explode_evenly', 'explode_summed', 'join_coalesced', 'large_limit', 'lists_by_flag',
    'one_partition', 'packed_evenly', 'scan_coalesced', 'share_of_total', 'small_results', 'sort_by_flag'];
  for (const name of kinds) await server.postRun(fixture(`kinds/${name}`));
  const page = await openPage(t, server);
  await page.getByLabel('Filter jobs').fill('join');
  await press(page, 'Lost in all');
  await press(page, 'Lost in all');
  const before = await cellsOf(page, 'Jobs');
  assert.deepEqual([before.length, before[0]], [3 * 6, 'healthy_join']);
  await follow(page, /^healthy_join$/);
  await heading(page, 'healthy_join');
  await page.goBack();
  assert.deepEqual(await cellsOf(page, 'Jobs'), before);
  assert.equal(await page.getByLabel('Filter jobs').inputValue(), 'join');
});

test('a plan links to its table and its finding, and charts give their dates', async (t) => {
  const server = await startServer(t);
  const { run, findings } = await server.call('POST', '/v1/runs', lab('join_aqe_off'));
  await server.postRun(lab('join_aqe_handled'));
  await server.call('POST', '/v1/hot-keys/payments.merchant_id', labCounts('join_aqe_off'));
  await server.call('PUT', `/v1/plans/p?run=${run.id}`, JSON.stringify({ finding: findings[0].id }));
  const page = await openPage(t, server, { at: '#/plans/p' });
  await sees(page, 'merchants.merchant_id (not counted)');
  await follow(page, 'payments.merchant_id');
  await heading(page, 'Hottest keys');
  await page.goBack();
  await follow(page, 'a finding');
  await heading(page, 'Stage 4: inner join');
  await follow(page, run.job);
  await sees(page.locator('.chart').first(), /^Jan 2, 9:13\sAM$/);
});

/** The numbers in view that a line's end, a box's edge or the screen's cuts. Listings scroll, and names may wrap. */
function cutNumbers() {
  const cut = [];
  const walker = document.createTreeWalker(document.querySelector('main'), NodeFilter.SHOW_TEXT);
  for (let node = walker.nextNode(); node; node = walker.nextNode()) {
    if (node.parentElement.closest('pre, textarea, select, code')) continue;
    const edge = node.parentElement.closest('.rows')?.getBoundingClientRect().right ?? innerWidth;
    for (const { index, 0: number } of node.data.matchAll(/(?<![\w-])\d[\d,.]*\d/g)) {
      const range = new Range();
      range.setStart(node, index);
      range.setEnd(node, index + number.length);
      const boxes = [...range.getClientRects()].filter((box) => box.width);
      if (boxes.some((box) => box.top !== boxes[0].top || box.left < 0 || box.right > edge + 1)) cut.push(node.data);
    }
  }
  return document.documentElement.scrollWidth > innerWidth ? ['the page', ...cut] : cut;
}

test('no view cuts a figure on a phone or a tablet', async (t) => {
  const server = await startServer(t);
  const { run, findings } = await server.call('POST', '/v1/runs', lab('join_aqe_off'));
  await server.postRun(lab('join_aqe_handled'));
  const several = await server.postRun(fixture('cases/queries/dbt_project'));
  runWithPlugin(server.ownUrl, [1, 2]);
  for (const counts of ['merchant_id,count\n17,123456789012\n', labCounts('join_aqe_off')]) {
    await server.call('POST', '/v1/hot-keys/payments.merchant_id', counts);
  }
  await server.call('PUT', `/v1/plans/p?run=${run.id}`, JSON.stringify({ finding: findings[0].id }));
  const page = await openPage(t, server, { at: '#/plans/p', viewport: PHONE });
  const { left, right } = labSamples();
  await validate(page, left, right);
  await sees(page, 'Passed');
  const addresses = ['jobs', `jobs/${run.job}`, 'jobs/nightly', 'runs', `runs/${run.id}`, `runs/${several}`,
    `runs/${run.id}/compare`, 'hot-keys', 'hot-keys/payments.merchant_id', 'plans', 'plans/p'];
  for (const viewport of [PHONE, { width: 768, height: 1000 }]) {
    await page.setViewportSize(viewport);
    for (const address of addresses) {
      await visit(page, `#/${address}`);
      if (address === 'plans/p' || address === `runs/${run.id}`) await sees(page, 'Passed');
      await page.waitForFunction(() => !document.querySelector('.chart svg:empty'));
      assert.deepEqual(await page.evaluate(cutNumbers), [], `${address} at ${viewport.width}`);
    }
  }
});
