// The real program on loopback, and a headless browser looking at its page.
// BROWSER is `chromium` or `firefox`. With PROXY set, the browser reaches the service through nginx, over TLS.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';

import { chromium, firefox } from 'playwright-core';

import { startProxy } from './proxy.js';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const IS_FIREFOX = process.env.BROWSER === 'firefox';
export const PHONE = { width: 360, height: 700 };
const DESKTOP = { width: 1280, height: 720 };
const WAIT_MS = 20000;

/** @param variable that may name it @param names that it may have on PATH */
function findProgram(variable, ...names) {
  const places = names.flatMap((name) => process.env.PATH.split(delimiter).map((folder) => join(folder, name)));
  const program = process.env[variable] ?? places.find(existsSync);
  assert(program, `put ${names[0]} on PATH, or its path in ${variable}`);
  return program;
}

// Opening a tab costs more than most tests, so they share a few. Each service has its own port, and so its own storage.
let opening;
const idleTabs = [];

function launchBrowser() {
  if (IS_FIREFOX) { // This channel drives an unpatched Firefox, by WebDriver BiDi.
    const executablePath = findProgram('FIREFOX', 'firefox-esr', 'firefox');
    return firefox.launch({ channel: 'moz-firefox', executablePath });
  }
  const executablePath = findProgram('CHROMIUM', 'chromium-headless-shell', 'chromium');
  return chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] });
}

async function openContext() {
  const permissions = IS_FIREFOX ? [] : ['clipboard-read', 'clipboard-write'];
  const options = { permissions, ignoreHTTPSErrors: true, locale: 'en-US', timezoneId: 'UTC' };
  const context = await (await launchBrowser()).newContext(options);
  context.setDefaultTimeout(WAIT_MS);
  return context;
}

export const closeBrowser = async () => (await opening)?.browser().close();

/** A folder with these files ({path: content}), which goes with the test. */
export function folderOf(t, files = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'unskew-browser-'));
  t.after(() => rmSync(folder, { recursive: true }));
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
  return folder;
}

/** A service with an empty database, which ends with the test. `proxy` is nginx's further directives. */
export async function startServer(t, { env = {}, flags = [], proxy = process.env.PROXY && '' } = {}) {
  const visitors = []; // They leave first, or a request of theirs could fail and be logged.
  const stoppers = [];
  t.after(async () => {
    await Promise.all(visitors.map((leave) => leave()));
    await Promise.all(stoppers.map((stopper) => stopper()));
  });
  const folder = folderOf(t);
  const program = process.env.UNSKEW ?? join(ROOT, 'build/unskew');
  const words = ['serve', '--listen', '127.0.0.1:0', '--db', join(folder, 'unskew.db'), ...flags];
  const child = spawn(program, words, { env });
  const exited = once(child, 'exit');
  const stop = () => child.kill('SIGKILL') && exited;
  stoppers.push(stop);
  const ownUrl = await new Promise((resolve, reject) => {
    const log = createInterface(child.stderr);
    log.on('line', (line) => line.includes('"listening"') && resolve(JSON.parse(line).url));
    exited.then(() => reject(new Error('the service did not start')), reject);
  });
  const front = proxy === undefined ? undefined : await startProxy(folder, ownUrl, proxy);
  if (front) stoppers.push(front.stop);
  async function call(method, path, body) {
    const headers = env.UNSKEW_TOKEN ? { Authorization: `Bearer ${env.UNSKEW_TOKEN}` } : {};
    const reply = await fetch(ownUrl + path, { method, body, headers });
    const text = await reply.text();
    assert(reply.ok, text);
    return JSON.parse(text);
  }
  const postRun = async (log, query = '') => (await call('POST', `/v1/runs${query}`, log)).run.id;
  const freeze = (isFrozen) => child.kill(isFrozen ? 'SIGSTOP' : 'SIGCONT');
  return { url: front?.url ?? ownUrl, ownUrl, stop, freeze, call, postRun, visitors };
}

/**
 * A tab that fails its test on a console error, an exception, an alert or a request to another site.
 * Chromium itself logs each refused request: `refusals` names those that the test provokes. The page finds out by a
 * 404 that a name is free, or that a table has no counts.
 */
export async function openPage(t, server, { at = '', refusals = [], viewport = DESKTOP } = {}) {
  const context = await (opening ??= openContext());
  const page = idleTabs.pop() ?? await context.newPage();
  if (page.viewportSize()?.width !== viewport.width) await page.setViewportSize(viewport);
  server.visitors.push(async () => {
    for (const event of ['console', 'pageerror', 'request', 'dialog']) page.removeAllListeners(event);
    await page.goto('about:blank');
    idleTabs.push(page);
  });
  const complaints = [];
  const isProvoked = (message) => {
    const expected = message.location().url.includes('/v1/') ? ['404', ...refusals] : refusals;
    return message.text().startsWith('Failed to load') && expected.some((word) => message.text().includes(word));
  };
  page.on('console', (message) => isProvoked(message) || complaints.push(message.text()));
  page.on('pageerror', (error) => complaints.push(error.stack));
  page.on('request', (request) => request.url().startsWith(server.url) || complaints.push(request.url()));
  page.on('dialog', (dialog) => {
    if (dialog.type() !== 'confirm') complaints.push(`alert: ${dialog.message()}`);
    dialog.accept();
  });
  t.after(() => assert.deepEqual(complaints, []));
  await page.goto(`${server.url}/${at}`);
  return page;
}

/** Goes to an address of the page, and waits for its view. */
export async function visit(page, address) {
  await page.evaluate((hash) => new Promise((resolve) => {
    addEventListener('hashchange', resolve, { once: true });
    location.hash = hash;
  }), address);
  await settled(page);
}

export const settled = (page) => page.locator('main:not([aria-busy]) > div').first().waitFor();

/** Drops files ({name: text or bytes}) on an element, as a file manager would. */
export async function drop(target, files) {
  const encoded = Object.entries(files).map(([name, content]) => [name, Buffer.from(content).toString('base64')]);
  await settled(target.page());
  await target.evaluate((element, entries) => {
    const dataTransfer = new DataTransfer();
    for (const [name, base64] of entries) dataTransfer.items.add(new File([Uint8Array.fromBase64(base64)], name));
    for (const type of ['dragover', 'drop']) {
      element.dispatchEvent(new DragEvent(type, { dataTransfer, bubbles: true, cancelable: true }));
    }
  }, encoded);
}

/** Waits until the text is on show. */
export const sees = (scope, text) => scope.getByText(text).filter({ visible: true }).first().waitFor();

export const press = (scope, name) => scope.getByRole('button', { name, exact: true }).first().click();

export const follow = (scope, name) => scope.getByRole('link', { name }).first().click();

export const heading = (page, name) => page.getByRole('heading', { name }).first().waitFor();

export const unfold = (scope, text) => scope.locator('summary', { hasText: text }).first().click();

export const uploadsOf = (page) => page.getByRole('complementary', { name: 'Uploads' });

export async function cellsOf(page, name) {
  const table = page.getByRole('table', { name, exact: true });
  await table.waitFor();
  return (await table.locator('td').allInnerTexts()).map((text) => text.trim());
}

export const figure = (page, label) =>
  page.locator('.figures div', { hasText: label }).locator('.figure').first().innerText();

/** Pastes them: Firefox's driver would type each character. */
export async function storeCounts(page, text) {
  await page.getByLabel(/^Counts/).evaluate((area, value) => {
    area.value = value;
    area.dispatchEvent(new Event('input', { bubbles: true }));
  }, text);
  await press(page, 'Store counts');
}

export async function validate(page, left, right) {
  await drop(page.getByLabel(right ? 'Left sample' : 'Sample'), { 'left.csv': left });
  if (right) await drop(page.getByLabel('Right sample'), { 'right.csv': right });
  await press(page, 'Validate');
}
