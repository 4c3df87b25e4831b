// Tokens, and what stands between the browser and the service.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';

import {
  closeBrowser, drop, follow, heading, openPage, press, sees, settled, startServer, unfold, uploadsOf, visit,
} from './harness.js';
import { lab, labCounts, labLog } from './logs.js';

const TOKENS = { UNSKEW_TOKEN: 'the-token-that-writes', UNSKEW_READ_TOKEN: 'the-token-that-reads' };
const CHANGES = /Delete|Store counts|Make the plan|Validate|Save|Accept|Withdraw|Analyze a log|Choose/;
const refusals = ['401', '403'];

after(closeBrowser);

async function answer(page, question, token) {
  await heading(page.getByRole('dialog'), question);
  await page.getByLabel('Token', { exact: true }).fill(token);
  await press(page, 'Continue');
}

test('a reader sees everything, and is offered no change', async (t) => {
  const server = await startServer(t, { env: TOKENS });
  const { run, findings } = await server.call('POST', '/v1/runs?job=j', lab('join_aqe_off'));
  await server.call('POST', '/v1/hot-keys/payments.merchant_id', labCounts('join_aqe_off'));
  await server.call('PUT', `/v1/plans/p?run=${run.id}`, JSON.stringify({ finding: findings[0].id }));
  const page = await openPage(t, server, { at: `#/runs/${run.id}`, refusals });
  await heading(page.getByRole('dialog'), 'This service needs a token');
  await page.keyboard.press('Escape');
  await press(page, 'Enter a token');
  await answer(page, 'This service needs a token', TOKENS.UNSKEW_READ_TOKEN);
  await unfold(page, 'The probe, to run on your Spark');
  await sees(page, 'def probe(');
  await sees(page, 'has not been validated');
  const offers = () => page.locator('button, summary').filter({ visible: true, hasText: CHANGES }).allInnerTexts();
  assert.deepEqual(await offers(), []);
  for (const address of ['jobs', 'jobs/j', 'hot-keys', 'hot-keys/payments.merchant_id', 'plans/p']) {
    await visit(page, `#/${address}`);
    assert.deepEqual(await offers(), [], address);
  }

  await press(page, 'Read only');
  await answer(page, 'This token only reads', TOKENS.UNSKEW_TOKEN);
  await sees(page, 'Delete');
  assert.deepEqual(await page.evaluate(() => Object.keys(localStorage)), []);
});

test('a mistyped token leaves the good one, and forgetting it signs out every tab', async (t) => {
  const server = await startServer(t, { env: TOKENS });
  await server.postRun(lab('join_aqe_off'));
  const page = await openPage(t, server, { refusals });
  await answer(page, 'This service needs a token', TOKENS.UNSKEW_READ_TOKEN);
  await sees(page, 'payments-nightly');
  await drop(page.locator('h1'), { log: lab('window') });
  await answer(page, 'This token only reads', 'a guess');
  await sees(page.getByRole('dialog'), 'That token is wrong.');
  await press(page, 'Cancel');
  await sees(uploadsOf(page), 'This token only reads');
  await page.reload();
  await sees(page, 'payments-nightly');

  const other = await openPage(t, server, { refusals });
  await answer(other, 'This service needs a token', TOKENS.UNSKEW_TOKEN);
  await press(other, 'Forget token');
  for (const tab of [other, page]) {
    await heading(tab.getByRole('dialog'), 'This service needs a token');
    assert.equal(await tab.locator('main').innerText(), '');
  }
});

test('a service that hangs is given up on, and works again afterwards', async (t) => {
  const server = await startServer(t);
  const page = await openPage(t, server, { refusals: ['ERR_ABORTED'] });
  await settled(page);
  await page.evaluate(() => { // The page's timers run 40 times as fast.
    const [wait, limit, now] = [setTimeout, AbortSignal.timeout, performance.now.bind(performance)];
    window.setTimeout = (act, ms) => wait(act, ms / 40);
    AbortSignal.timeout = (ms) => limit.call(AbortSignal, ms / 40);
    performance.now = () => now() * 40;
  });
  server.freeze(true);
  await drop(page.locator('main'), { log: lab('window') });
  await sees(uploadsOf(page), /has not answered for \d+ seconds. It may still make this change/);
  await follow(page, 'Plans');
  await heading(page, 'No connection');
  await sees(page.locator('main'), /has not answered for \d+ seconds/);
  server.freeze(false);
  await page.reload();
  await heading(page, 'No plans yet');
});

test("a proxy's own pages are told from the service's replies", async (t) => {
  const signIn = 'location ~ /v1/plans$ { default_type text/html; return 200 "<h1>Sign in</h1>"; }';
  const server = await startServer(t, { proxy: `client_max_body_size 100k; ${signIn}` });
  const page = await openPage(t, server, { refusals: ['413', '502'] });
  await drop(page.locator('main'), { log: labLog('join_aqe_off') });
  await sees(uploadsOf(page), "HTTP 413 in place of unskew. Raise the proxy's limit");
  await follow(page, 'Plans');
  await sees(page, 'A proxy answered with a web page in place of unskew');
  await server.stop();
  await follow(page, 'Runs');
  await sees(page, 'HTTP 502 in place of unskew. Check that the service is running');
});
