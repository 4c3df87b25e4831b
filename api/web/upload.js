// Event logs, dropped anywhere on the page or chosen from a dialog.
import { addressOf, go } from './address.js';
import { send } from './api.js';
import { byId, fill, h } from './dom.js';
import { bytes } from './format.js';
import { errorNotice } from './parts/basics.js';

const PACK_IT = 'A rolling log is one application in several files. Drop its folder as one zip or tar file.';

/** A card in the corner of the page. @param {string} name @param {AbortController} [cancelling] */
function uploadCard(name, cancelling) {
  const status = h('div', 'stack tight');
  const click = () => {
    cancelling?.abort();
    card.remove();
  };
  const card = h('div', 'card stack tight',
    h('div', 'spread', h('strong', {}, name), h('button', { class: 'quiet', click, 'aria-label': 'Dismiss' }, '✕')),
    status);
  byId('uploads').append(card);
  return { card, status };
}

/** Resolves to the stored runs' ids; the card stays if it has trouble to tell.
 * @param {File} file @param {string} job */
async function uploadLog(file, job) {
  const cancelling = new AbortController();
  const { card, status } = uploadCard(file.name, cancelling);
  const bar = h('progress', { 'aria-label': `Upload of ${file.name}` });
  const text = h('span', { class: 'muted', 'aria-hidden': 'true' }, 'Starting…');
  fill(status, bar, text);
  /** @param {number} sent @param {number} total */
  const onProgress = (sent, total) => {
    bar.value = total ? sent / total : 1;
    text.textContent = sent < total ? `${bytes(sent)} of ${bytes(total)}` : 'Diagnosing…';
  };
  try {
    /** @type {Report | { reports: Report[], errors: { path: string, detail: string }[] }} */
    const reply = await send('POST', 'v1/runs', { query: { job }, body: file, onProgress, signal: cancelling.signal });
    const { reports, errors } = 'reports' in reply ? reply : { reports: [reply], errors: [] };
    if (errors.length) fill(status, ...errors.map(({ path, detail }) => errorNotice(new Error(`${path}: ${detail}`))));
    else card.remove();
    return reports.map((report) => report.run.id);
  } catch (error) {
    fill(status, errorNotice(error));
    return [];
  }
}

/** @param {string} name */
function refuseParts(name) {
  fill(uploadCard(name).status, errorNotice(new Error(PACK_IT)));
}

/** @param {File[]} files */
async function uploadLogs(files) {
  if (files.length > 1 && files.some((file) => /^events_\d+_/.test(file.name))) return refuseParts(files[0].name);
  const job = /** @type {HTMLInputElement | null} */ (document.querySelector('#job-name'))?.value.trim() ?? '';
  const stored = [];
  for (const file of files) stored.push(...(await uploadLog(file, job)));
  if (files.length === 1 && stored.length === 1) go(addressOf.run(stored[0]));
  else if (stored.length) go('#/runs');
}

/** A form takes a file that is dropped on it, as counts or a sample. @param {DragEvent} event */
function fileInputAt({ target }) {
  const inputIn = (/** @type {string} */ ancestor) =>
    target instanceof Element && target.closest(ancestor)?.querySelector('input[type=file]');
  return /** @type {HTMLInputElement | null} */ (inputIn('label') || inputIn('form') || null);
}

/** @param {DragEvent} event */
function onDragOver(event) {
  if (!event.dataTransfer?.types.includes('Files')) return;
  event.preventDefault();
  document.body.classList.toggle('dropping', !fileInputAt(event));
}

/** @param {DragEvent} event */
function onDrop(event) {
  document.body.classList.remove('dropping');
  const dropped = event.dataTransfer;
  if (!dropped?.files.length) return;
  event.preventDefault();
  const input = fileInputAt(event);
  const folder = [...dropped.items].map((item) => item.webkitGetAsEntry()).find((entry) => entry?.isDirectory);
  if (input) input.files = dropped.files;
  else if (folder) refuseParts(folder.name);
  else uploadLogs([...dropped.files]);
}

function chooseLogs() {
  const input = h('input', { type: 'file', multiple: true, change: () => uploadLogs([...(input.files ?? [])]) });
  input.click();
}

/** @param {string} [job] */
export function dropZone(job) {
  const name = { id: 'job-name', maxlength: 250, value: job };
  return h('div', 'drop-zone',
    h('div', 'stack tight',
      h('strong', {}, 'Drop a Spark event log anywhere on this page'),
      h('span', 'muted', 'Plain or compressed, or a zip or tar from the History Server.')),
    h('div', 'actions',
      h('input', { ...name, placeholder: 'Job name (optional)', 'aria-label': 'Job name' }),
      h('button', { click: chooseLogs }, 'Choose a file')));
}

export function startUploads() {
  byId('choose-log').addEventListener('click', chooseLogs);
  addEventListener('dragover', onDragOver);
  addEventListener('dragleave', () => document.body.classList.remove('dropping'));
  addEventListener('drop', onDrop);
}
