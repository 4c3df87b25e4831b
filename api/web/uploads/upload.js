// Posts event logs, and tells in a card what became of them.
import { addressOf, currentAddress, go, redraw } from '../address.js';
import { request } from '../api.js';
import { byId, fill, h } from '../dom.js';
import { isFormHalfDone } from '../drafts.js';
import { bytes, count, plural } from '../format.js';
import { errorNotice, link, notice } from '../parts/basics.js';
import { tarOf } from './tar.js';

const ARCHIVE_NAME = /\.(zip|tar|tgz|tar\.\w+)$/i;
const LISTS_OF_RUNS = /^(jobs(\/.*)?|runs)?$/;

/**
 * @typedef {{name: string, body: Blob}} Parcel what one request carries
 * @typedef {{runs: Report['run'][], errors: {path: string, detail: string}[]}} Receipt
 */

/**
 * Loose files go together, since only the service can tell which are parts of one log. It opens no archive within
 * another, so each of those goes alone.
 * @param {NamedFile[]} files @returns {Parcel[]}
 */
function parcelsOf(files) {
  const goesAlone = (/** @type {NamedFile} */ { path }) => files.length === 1 || ARCHIVE_NAME.test(path);
  const parcels = files.filter(goesAlone).map(({ path, file }) => ({ name: path, body: file }));
  const loose = files.filter((file) => !goesAlone(file));
  if (!loose.length) return parcels;
  const name = loose.length > 1 ? `${loose[0].path} and ${count(loose.length - 1)} more` : loose[0].path;
  return [{ name, body: tarOf(loose) }, ...parcels];
}

/** A card in the corner of the page. Dismissing it cancels its upload. @param {string} name */
function uploadCard(name) {
  const cancelling = new AbortController();
  const status = h('div', 'stack tight', h('span', 'muted', 'Waiting…'));
  const dismiss = () => {
    cancelling.abort();
    element.remove();
  };
  const closer = h('button', { class: 'quiet', click: dismiss, 'aria-label': 'Dismiss' }, '✕');
  const element = h('div', 'card stack tight', h('div', 'spread', h('strong', {}, name), closer), status);
  byId('uploads').append(element);
  return { element, status, dismiss, signal: cancelling.signal };
}

/** @typedef {ReturnType<typeof uploadCard>} Card */

/**
 * @param {Parcel} parcel @param {Card} card @param {Query} query
 * @returns {Promise<Receipt | undefined>} nothing if it failed, which the card then says
 */
async function post({ name, body }, { status, signal }, query) {
  if (signal.aborted) return undefined;
  const bar = h('progress', { 'aria-label': `Upload of ${name}` });
  const text = h('span', { class: 'muted', 'aria-hidden': 'true' }, 'Starting…');
  fill(status, bar, text);
  /** @param {number} sent @param {number} total */
  const onProgress = (sent, total) => {
    bar.value = total ? sent / total : 1;
    text.textContent = sent < total ? `${bytes(sent)} of ${bytes(total)}` : 'Diagnosing…';
  };
  try {
    const reply = await request('POST', 'v1/runs', { query, body, onProgress, signal });
    /** @type {{reports?: Report[], errors: Receipt['errors']}} */
    const { reports, errors } = reply.body;
    if (reports) return { runs: reports.map((report) => report.run), errors };
    return { runs: [{ ...reply.body.run, was_known: reply.status === 200 }], errors: [] };
  } catch (error) {
    fill(status, errorNotice(error));
    return undefined;
  }
}

/** @param {Report['run'][]} runs */
function jobLinks(runs) {
  const jobs = [...new Set(runs.map((run) => run.job))];
  return jobs.length > 1 ? link('#/jobs', plural(jobs.length, 'job')) : link(addressOf.job(jobs[0]), jobs[0]);
}

/** @param {Report['run'][]} runs */
const opener = (runs) => ['. ', runs.length === 1 && link(addressOf.run(runs[0].id), 'Open the run')];

/** @param {Report['run'][]} runs */
function storedNotice(runs) {
  const which = runs.length > 1 ? plural(runs.length, 'run') : 'the run';
  const left = [...new Set(runs.flatMap((run) => run.moved_from ?? []))].join(', ');
  return notice('good', left ? `Moved ${which} from ${left} to ` : `Stored ${which} in `, jobLinks(runs), opener(runs));
}

/** @param {Report['run'][]} runs */
function knownNotice(runs) {
  const which = runs.length > 1 ? `${plural(runs.length, 'run')} were` : 'This run was';
  const advice = runs.some((run) => !run.complete) && '. If an incomplete log has several parts, drop them together';
  return notice('plain', `${which} already stored in `, jobLinks(runs), advice, opener(runs));
}

/** @param {Report['run'][]} held @param {string} job @param {() => void} move @param {() => void} leave */
function heldNotice(held, job, move, leave) {
  const [these, them] = held.length > 1 ? [`${held.length} of these runs are`, 'them'] : ['This run is', 'it'];
  return [
    notice('doubtful', `${these} already stored in `, jobLinks(held),
      `. Moving ${them} to ${job} changes the history of both, and a job that is left without runs is gone.`),
    h('div', 'actions', h('button', { click: move }, `Move ${them}`), h('button', { click: leave }, `Leave ${them}`)),
  ];
}

/** Resolves to the run, if it is new and there is nothing else to tell.
 * @param {Parcel} parcel @param {Card} card @param {string} job @param {'keep' | 'move'} ifHeld */
async function upload(parcel, card, job, ifHeld) {
  const receipt = await post(parcel, card, { job, if_held: ifHeld });
  if (!receipt) return undefined;
  const { runs, errors } = receipt;
  const held = runs.filter((run) => run.kept_by);
  const stored = runs.filter((run) => !run.was_known || run.moved_from);
  const known = runs.filter((run) => run.was_known && !run.kept_by && !run.moved_from);
  const move = () => upload(parcel, card, job, 'move').then(refreshLists);
  fill(card.status,
    stored.length > 0 && storedNotice(stored),
    known.length > 0 && knownNotice(known),
    held.length > 0 && heldNotice(held, job, move, card.dismiss),
    errors.map(({ path, detail }) => errorNotice(new Error(`${path}: ${detail}`))));
  card.element.classList.toggle('settled', !held.length && !errors.length);
  return runs.length === 1 && !runs[0].was_known && !errors.length ? runs[0] : undefined;
}

function refreshLists() {
  const isTyping = isFormHalfDone() || document.activeElement?.matches('[type=search]');
  if (LISTS_OF_RUNS.test(currentAddress().route) && !isTyping) redraw();
}

/** Returns a function that ends the watch, and tells whether the user did anything meanwhile. */
function watchUser() {
  const watching = new AbortController();
  for (const name of ['input', 'hashchange']) addEventListener(name, () => watching.abort(), watching);
  return () => {
    const hasMovedOn = watching.signal.aborted;
    watching.abort();
    return hasMovedOn || isFormHalfDone();
  };
}

/** Opens a new run only for a user who is waiting for it.
 * @param {NamedFile[] | Promise<NamedFile[]>} given @param {string} job */
export async function uploadLogs(given, job) {
  for (const old of byId('uploads').querySelectorAll('.settled')) old.remove();
  let parcels;
  try {
    parcels = parcelsOf(await given);
    if (!parcels.length) throw new Error('The folder has no files.');
  } catch (error) {
    fill(uploadCard('Nothing was uploaded').status, errorNotice(error));
    return;
  }
  const isUserBusy = watchUser();
  const cards = parcels.map((parcel) => uploadCard(parcel.name));
  let run;
  for (const [index, parcel] of parcels.entries()) run = await upload(parcel, cards[index], job, 'keep');
  if (isUserBusy() || parcels.length > 1 || !run) {
    refreshLists();
    return;
  }
  cards[0].dismiss();
  go(addressOf.run(run.id));
}
