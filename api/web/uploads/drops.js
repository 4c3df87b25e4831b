// Files and folders, dropped anywhere on the page or chosen from a dialog.
import { mayWrite } from '../api.js';
import { byId, h } from '../dom.js';
import { draft } from '../drafts.js';
import { uploadLogs } from './upload.js';

/** The job in the page's box, or else the one that the page is about; empty for the application's own name. */
function targetJob() {
  const box = /** @type {HTMLInputElement | null} */ (document.getElementById('job-name'));
  return box ? box.value.trim() : byId('view').dataset.job ?? '';
}

/** @param {File} file @returns {NamedFile} */
const named = (file) => ({ path: file.webkitRelativePath || file.name, file });

/** @param {FileSystemEntry} entry @returns {Promise<NamedFile[]>} */
async function filesUnder(entry) {
  if (entry.isFile) {
    const file = await new Promise((...settle) => /** @type {FileSystemFileEntry} */ (entry).file(...settle));
    return [{ path: entry.fullPath.slice(1), file }];
  }
  const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
  const lists = [];
  for (;;) {
    /** A reader gives a folder's entries a batch at a time. @type {FileSystemEntry[]} */
    const batch = await new Promise((...settle) => reader.readEntries(...settle));
    if (!batch.length) return lists.flat();
    lists.push(...(await Promise.all(batch.map(filesUnder))));
  }
}

/** @param {DataTransfer} dropped */
async function droppedFiles(dropped) {
  const entries = [...dropped.items].flatMap((item) => item.webkitGetAsEntry() ?? []);
  if (!entries.some((entry) => entry.isDirectory)) return [...dropped.files].map(named);
  return (await Promise.all(entries.map(filesUnder))).flat();
}

/** A form takes a file that is dropped on it, as counts or a sample. @param {DragEvent} event */
function fileInputAt({ target }) {
  const inputIn = (/** @type {string} */ ancestor) =>
    target instanceof Element && target.closest(ancestor)?.querySelector('input[type=file]');
  return /** @type {HTMLInputElement | null} */ (inputIn('.file-field') || inputIn('form') || null);
}

/** @param {DragEvent} event */
function onDragOver(event) {
  if (!event.dataTransfer?.types.includes('Files')) return;
  event.preventDefault();
  const job = targetJob();
  document.body.dataset.invitation = job ? `Drop the log to add it to ${job}` : 'Drop the log to analyze it';
  document.body.classList.toggle('dropping', mayWrite() && !fileInputAt(event));
}

/** @param {DragEvent} event */
function onDrop(event) {
  document.body.classList.remove('dropping');
  const dropped = event.dataTransfer;
  if (!dropped?.files.length) return;
  event.preventDefault();
  const input = fileInputAt(event);
  if (!input) {
    uploadLogs(droppedFiles(dropped), targetJob());
    return;
  }
  input.files = dropped.files;
  input.dispatchEvent(new Event('input', { bubbles: true }));
}

/** @param {HTMLInputElement} input */
function onChosen(input) {
  uploadLogs([...(input.files ?? [])].map(named), targetJob());
  input.value = ''; // Or the same file could not be chosen again.
}

/** Nothing for a reader. @param {string} [job] */
export function dropZone(job) {
  const name = h('input', {
    id: 'job-name', maxlength: 250, placeholder: 'Job name (optional)', 'aria-label': 'Job name',
  });
  return mayWrite() && h('div', 'drop-zone',
    h('div', 'stack tight',
      h('strong', {}, 'Drop a Spark event log anywhere on this page'),
      h('span', 'muted', 'A file, its rolled parts, a folder, or a zip from the History Server.')),
    h('div', 'actions',
      !job && draft('job name', name),
      h('button', { click: () => byId('log-files').click() }, 'Choose files'),
      h('button', { click: () => byId('log-folder').click() }, 'Choose a folder')));
}

export function startDrops() {
  for (const input of /** @type {HTMLInputElement[]} */ ([byId('log-files'), byId('log-folder')])) {
    input.addEventListener('change', () => onChosen(input));
  }
  byId('choose-log').addEventListener('click', () => byId('log-files').click());
  addEventListener('dragover', onDragOver);
  addEventListener('dragleave', () => document.body.classList.remove('dropping'));
  addEventListener('drop', onDrop);
}
