// Forms and buttons that change something, and show the outcome next to themselves. A reader gets none of them.
import { go } from '../address.js';
import { mayWrite, send } from '../api.js';
import { fill, h } from '../dom.js';
import { draft, dropDraft } from '../drafts.js';
import { errorNotice } from './basics.js';

/** @param {string} label @param {HTMLElement} control @param {string} [hint] */
export function field(label, control, hint) {
  return h('label', 'field', label, control, hint && h('span', 'hint', hint));
}

/** @param {string} label @param {string} name @param {boolean} [checked] */
export function checkbox(label, name, checked) {
  return h('label', 'check', h('input', { type: 'checkbox', name, checked }), label);
}

/** @param {string} name @param {[value: string, label: string][]} options @param {string} [chosen] */
export function select(name, options, chosen) {
  const items = options.map(([value, label]) => h('option', { value, selected: value === chosen }, label));
  return h('select', { name }, items);
}

/** @param {string} name @param {string} placeholder @param {string} [text] @param {number} [rows] */
export function textArea(name, placeholder, text, rows = 5) {
  return h('textarea', { name, placeholder, rows, spellcheck: 'false' }, text);
}

/** A chooser that can be emptied. @param {string} label @param {string} name @param {boolean} required */
export function fileField(label, name, required) {
  const showState = () => (clearer.hidden = !input.files?.length);
  const input = h('input', { type: 'file', name, required, input: showState });
  const click = () => {
    input.value = '';
    showState();
    input.focus();
  };
  const clearer = h('button', { type: 'button', class: 'quiet', hidden: true, click }, 'Clear');
  return h('div', 'file-field', field(label, input), clearer);
}

/** What was typed, or undefined for a blank. @param {FormData} data @param {string} name */
export const typed = (data, name) => String(data.get(name) ?? '').trim() || undefined;

/** Word of an earlier change must not stand beside a later one's. */
function clearOutcomes() {
  for (const outcome of document.querySelectorAll('.form-outcome')) fill(outcome);
}

const outcomeArea = () => h('div', { class: 'form-outcome stack snug', role: 'status' });

/** @typedef {Pick<import('../exchange.js').Options, 'onProgress' | 'signal'>} Transfer */

/**
 * @param {object} options
 * @param {string} options.label of the button
 * @param {string} options.draftKey under which what is typed is kept
 * @param {Child} options.fields
 * @param {(data: FormData, transfer: Transfer) => Promise<Child | void>} options.act gives what to say of its success
 * @param {'clear' | 'keep'} [options.after] what then happens to the fields; by default they stay until the next visit
 */
export function form({ label, draftKey, fields, act, after }) {
  if (!mayWrite()) return null;
  let cancelling = new AbortController();
  const button = h('button', 'primary', label);
  const progress = h('progress', { 'aria-label': label });
  const canceller = h('button', { type: 'button', class: 'quiet', click: () => cancelling.abort() }, 'Cancel');
  const working = h('span', { class: 'actions', hidden: true }, progress, canceller);
  const outcome = outcomeArea();
  /** @param {number} sent @param {number} total */
  const onProgress = (sent, total) => {
    if (sent < total) progress.value = sent / total;
    else progress.removeAttribute('value');
  };

  async function perform() {
    const word = await act(new FormData(element), { onProgress, signal: cancelling.signal });
    if (after === 'clear') {
      element.reset();
      for (const input of element.querySelectorAll('[type=file]')) input.dispatchEvent(new Event('input'));
    }
    if (after !== 'keep') dropDraft(draftKey);
    return word ?? null;
  }

  const submit = async (/** @type {Event} */ event) => {
    event.preventDefault();
    if (!working.hidden) return;
    clearOutcomes();
    cancelling = new AbortController();
    progress.removeAttribute('value');
    working.hidden = false;
    button.ariaDisabled = 'true';
    fill(outcome, await perform().catch(errorNotice));
    working.hidden = true;
    button.ariaDisabled = null;
    if (outcome.hasChildNodes()) outcome.scrollIntoView({ block: 'nearest' });
  };
  const element = h('form', { class: 'stack snug', submit },
    draft(draftKey, h('div', 'stack snug', fields)), h('div', 'actions', button, working), outcome);
  return element;
}

/** @param {string} label @param {() => Promise<unknown>} act @param {string} [classes] */
export function actionButton(label, act, classes) {
  if (!mayWrite()) return null;
  const outcome = outcomeArea();
  const click = async () => {
    if (button.ariaDisabled) return;
    clearOutcomes();
    button.ariaDisabled = 'true';
    await act().catch((error) => fill(outcome, errorNotice(error)));
    button.ariaDisabled = null;
  };
  const button = h('button', { type: 'button', class: classes, click }, label);
  return [button, outcome];
}

/** @param {string} what "this run" @param {string} apiPath @param {string} nextAddress */
export function deleteButton(what, apiPath, nextAddress) {
  return actionButton('Delete', async () => {
    if (!confirm(`Delete ${what}? This cannot be undone.`)) return;
    await send('DELETE', apiPath);
    go(nextAddress);
  }, 'quiet');
}
