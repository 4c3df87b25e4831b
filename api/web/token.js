// The bearer token: kept for this tab unless the user says otherwise, and never put in an address.
import { fill, h } from './dom.js';
import { errorNotice } from './parts/basics.js';

const KEY = 'unskew-token';
// When a token was last forgotten. A tab's own token counts only with the same stamp, so that one tab signs out all
// the others, even those that are asleep.
const FORGOTTEN = 'unskew-token-forgotten';
const REASONS = {
  missing: ['This service needs a token', 'Enter UNSKEW_TOKEN, or UNSKEW_READ_TOKEN if you only want to look.'],
  wrong: ['That token is wrong', 'Enter UNSKEW_TOKEN or UNSKEW_READ_TOKEN. Whoever runs the service has them.'],
  readOnly: ['This token only reads', 'To make changes, enter UNSKEW_TOKEN. Or cancel, and carry on reading.'],
};

/** The open prompt, which requests that fail together share. @type {Promise<boolean> | null} */
let asking = null;

const forgottenStamp = () => localStorage.getItem(FORGOTTEN) ?? '';

export function storedToken() {
  if ((sessionStorage.getItem(FORGOTTEN) ?? '') !== forgottenStamp()) sessionStorage.removeItem(KEY);
  return sessionStorage.getItem(KEY) ?? localStorage.getItem(KEY);
}

/** @param {string} token @param {boolean} isLasting */
function storeToken(token, isLasting) {
  sessionStorage.removeItem(KEY);
  sessionStorage.setItem(FORGOTTEN, forgottenStamp());
  (isLasting ? localStorage : sessionStorage).setItem(KEY, token);
}

export function forgetToken() {
  localStorage.removeItem(KEY);
  localStorage.setItem(FORGOTTEN, String(Date.now()));
}

/** @param {() => void} listener called when another tab forgets the token */
export function onForgottenElsewhere(listener) {
  addEventListener('storage', ({ key }) => key === FORGOTTEN && listener());
}

/** @typedef {(token: string) => Promise<void>} Trial rejects if the token will not do */

/** @param {keyof REASONS} need @param {Trial} tryToken @returns {Promise<boolean>} */
function showPrompt(need, tryToken) {
  const [heading, explanation] = REASONS[need];
  const token = h('input', { type: 'password', required: true, pattern: '[ -~]+', autocomplete: 'off' });
  const lasting = h('input', { type: 'checkbox' });
  const refusal = h('div');
  const submit = async (/** @type {Event} */ event) => {
    event.preventDefault();
    const given = token.value.trim();
    fill(refusal);
    try {
      await tryToken(given);
    } catch (error) {
      fill(refusal, errorNotice(error));
      token.select();
      return;
    }
    if (!dialog.open) return;
    storeToken(given, lasting.checked);
    dialog.close('given');
  };
  const dialog = h('dialog', { 'aria-labelledby': 'token-heading' },
    h('form', { class: 'stack', submit },
      h('h2', { id: 'token-heading' }, heading),
      h('p', 'muted', explanation),
      h('label', 'field', 'Token', token),
      refusal,
      h('label', 'check', lasting, 'Remember on this device'),
      h('div', 'actions',
        h('button', 'primary', 'Continue'),
        h('button', { type: 'button', click: () => dialog.close() }, 'Cancel'))));
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener('close', () => {
      dialog.remove();
      asking = null;
      resolve(dialog.returnValue === 'given');
    });
  });
}

/**
 * Resolves to whether a token was given. The one that is stored stays until another has passed its trial.
 * @param {keyof REASONS} need @param {Trial} tryToken
 */
export function askForToken(need, tryToken) {
  return (asking ??= showPrompt(need, tryToken));
}
