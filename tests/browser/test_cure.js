// The page leads from a finding to its cure, the simplest first.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { after, test } from 'node:test';

import {
  closeBrowser, follow, heading, openPage, press, sees, startServer, storeCounts, unfold, validate, visit,
} from './harness.js';
import { csv, fixture, lab, labCounts, labLog, runWithPlugin } from './logs.js';

after(closeBrowser);

const listing = (page, label) => page.getByRole('region', { name: label, exact: true }).first().innerText();
const offersOn = (page) => page.locator('.card', { hasText: /^The cure/ }).locator('h3').allInnerTexts();

async function openFinding(page, server, log, isWanted) {
  const { run, findings } = await server.call('POST', '/v1/runs', log);
  const finding = findings.find(isWanted);
  await visit(page, `#/runs/${run.id}?finding=${finding.id}`);
  return finding;
}

/** Presses the button, and gives the spec that the service stored. */
async function makePlan(page, server, name) {
  await page.getByLabel('Plan name').fill(name);
  await press(page, 'Make the plan');
  await page.locator('.steps .figures, .steps [role=alert]').first().waitFor();
  assert.deepEqual(await page.locator('.steps form [role=alert]').allInnerTexts(), []);
  return (await server.call('GET', `/v1/plans/${name}`)).spec;
}

test('a finding says where it is, and offers the settings file and the plugin before any code', async (t) => {
  const server = await startServer(t);
  const job = "it's $(a) job";
  const id = await server.postRun(fixture('cases/queries/dbt_project'), `?job=${encodeURIComponent(job)}`);
  const page = await openPage(t, server, { at: `#/runs/${id}` });
  assert.match(await page.innerText('article .terms'), /Query\s+model.shop.fct_orders\s+Writes\s+fct_orders/);
  assert.match(await page.innerText('.side.is-hot'), /A join's result\s+coalesce\(utm_id, \?\)/);
  assert.deepEqual(await offersOn(page), ["Use the job's settings file", 'Let the plugin cure it', 'Or by hand']);
  assert.match(await listing(page, 'skew.properties'), /^spark.sql.adaptive.\S+[ =]/m);
  const flags = await listing(page, 'spark-submit');
  const words = execFileSync('sh', ['-c', `printf '%s\\n' ${flags}`], { encoding: 'utf8' });
  assert.deepEqual(words.split('\n').filter((word) => word.includes('=')), [
    'spark.sql.extensions=unskew.Extension', `spark.unskew.url=${server.url}`, 'spark.unskew.mode=cure',
    `spark.unskew.job=${job}`,
  ]);
  await press(page.locator('.best-advice'), 'SQL');
  await sees(page, '/*+ BROADCAST');
  await unfold(page, 'The probe, to run on your Spark');
  await sees(page.locator('pre', { hasText: 'def probe(' }), server.url);

  await openFinding(page, server, lab('join_full_outer'), Boolean);
  assert.deepEqual(await offersOn(page), ['Let the plugin cure it', 'Or by hand']);
  await openFinding(page, server, lab('window'), Boolean);
  assert.deepEqual(await offersOn(page), ['Advice']);
  await heading(page, 'Name the hot keys'); // No plan splits a running sum.
  await openFinding(page, server, fixture('kinds/explode_summed'), Boolean);
  await sees(page.locator('.best-advice'), 'repartition');
});

test('windows, aggregates, computed keys and conditions get their code with no JSON', async (t) => {
  const server = await startServer(t);
  const page = await openPage(t, server, { refusals: ['422'] });
  const isWindow = ({ cause }) => cause === 'window';

  const ranked = await openFinding(page, server, fixture('cases/queries/literals'), isWindow);
  await page.getByLabel('Keep the first').fill('3');
  assert.deepEqual((await makePlan(page, server, 'top')).top,
    { function: 'row_number', limit: 3, order_by: [{ column: ranked.order[0].by, descending: false }] });

  const whole = await openFinding(page, server, fixture('kinds/packed_window'), isWindow);
  await storeCounts(page, `${whole.keys},count\n17,900000\n`);
  await sees(page, 'The hottest key is 17');
  await page.getByLabel('Named').fill('most');
  await page.getByLabel('Strategy').selectOption('rewrite_window');
  await unfold(page, 'More options');
  await page.getByLabel('Input columns').fill(`${whole.keys} bigint, total decimal(10, 2)`);
  const spec = await makePlan(page, server, 'whole');
  assert.deepEqual(spec.aggregates, [{ function: 'max', column: 'total', as: 'most' }]);
  assert.deepEqual(spec.left.columns[1], { name: 'total', type: 'decimal(10, 2)' });
  await sees(page, 'def window(');
  const rows = Array.from({ length: 600 }, (_, row) => [row % 2 ? 17 : row, row % 41]);
  await validate(page, csv([[whole.keys, 'total'], ...rows]));
  assert.equal(await page.locator('.verdict').innerText(), 'Passed');

  await openFinding(page, server, labLog('group_collect').replaceAll('collect_list', 'collect_set'), Boolean);
  await press(page, 'Add a function');
  await page.getByLabel('Plan name').fill('sets');
  await press(page, 'Make the plan');
  await sees(page.getByRole('alert'), 'by the log, it computes collect_set(memo)');
  await page.getByRole('button', { name: 'Remove' }).last().click();
  assert.deepEqual((await makePlan(page, server, 'sets')).aggregates, [{ function: 'collect_set', column: 'memo' }]);

  await openFinding(page, server, fixture('cases/queries/dbt_project'), ({ keys }) => keys[0] === 'email');
  await sees(page.locator('.steps'), 'lower(trim(email))');
  assert.equal((await makePlan(page, server, 'computed')).needs_on, true);

  await openFinding(page, server, fixture('kinds/pairs_dropped'), (finding) => finding.has_condition);
  assert.equal((await makePlan(page, server, 'condition')).needs_on, true);
  await page.getByLabel('The rest of the ON clause').fill('l.day <= r.day');
  await press(page, 'Make the plan');
  await sees(page, 'version 2');
  assert.equal((await server.call('GET', '/v1/plans/condition')).spec.condition, 'l.day <= r.day');
});

test("a plan's code reads its salts from where the browser found the service", async (t) => {
  const server = await startServer(t);
  const page = await openPage(t, server);
  await openFinding(page, server, lab('join_aqe_off'), Boolean);
  await storeCounts(page, labCounts('join_aqe_off'));
  await sees(page, 'The hottest key is 17');
  await makePlan(page, server, 'p');
  await sees(page, `${server.url}/v1/plans/p/salts`);
});

test("a job's page shows what the plugin applied and saved, and stops a cure", async (t) => {
  const server = await startServer(t);
  runWithPlugin(server.ownUrl, [1]);
  const page = await openPage(t, server, { at: '#/jobs/nightly' });
  await heading(page, 'Planned Full outer join');
  await sees(page, 'Not applied yet');
  runWithPlugin(server.ownUrl, [2]);
  await page.reload();
  await heading(page, 'Working Full outer join');
  await sees(page, /^Salt: 2 hot keys/);
  await sees(page, /^Longest task .* → /);
  await sees(page, /They have saved about \d/);

  const served = async () => (await server.call('GET', '/v1/plugin/cures?job=nightly&app_name=job')).cures.length;
  await press(page, 'Stop');
  await heading(page, 'Stopped Full outer join');
  assert.equal(await served(), 0);
  await press(page, 'Resume');
  await press(page, 'Pin');
  await heading(page, 'Working Pinned Full outer join');
  assert.equal(await served(), 1);
  await follow(page, 'Full outer join');
  await heading(page, 'The plugin Applied');
});

test('a finding that is accepted passes the gate, until that is withdrawn', async (t) => {
  const server = await startServer(t);
  const id = await server.postRun(lab('join_aqe_off'), '?job=j');
  const gate = async () => (await fetch(`${server.ownUrl}/v1/runs/${id}/gate`)).status;
  const page = await openPage(t, server, { at: '#/jobs/j' });
  const until = `${new Date().getFullYear() + 1}-01-31`;
  await unfold(page, 'Accept this finding');
  await page.getByLabel('Reason').fill('<b>Known</b>');
  await page.getByLabel('Last day').fill(until);
  await press(page, 'Accept');
  await sees(page, `Accepted until ${until}, unless it gets worse. <b>Known</b>`);
  assert.equal(await gate(), 200);
  await press(page, 'Withdraw');
  await sees(page, 'Accept this finding');
  assert.equal(await gate(), 409);
});
