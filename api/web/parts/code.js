// Text to copy, and tabs of it.
import { fill, h } from '../dom.js';
import { storedToken } from '../token.js';
import { errorNotice } from './basics.js';

/** @param {string} text */
async function copy(text) {
  if (navigator.clipboard) return navigator.clipboard.writeText(text);
  // Browsers offer the clipboard only over HTTPS and on loopback.
  const supply = (/** @type {ClipboardEvent} */ event) => {
    event.clipboardData?.setData('text/plain', text);
    event.preventDefault();
  };
  document.addEventListener('copy', supply, { once: true });
  if (!document.execCommand('copy')) throw new Error('The browser refused.');
}

/** @param {string} label @param {() => string | Promise<string>} textOf */
export function copyButton(label, textOf) {
  const click = async () => {
    try {
      await copy(await textOf());
      button.textContent = 'Copied';
    } catch {
      button.textContent = 'Could not copy';
    }
    setTimeout(() => (button.textContent = label), 1500);
  };
  const button = h('button', { type: 'button', 'aria-live': 'polite', click }, label);
  return button;
}

/** @param {string} text @param {string} fileName */
function download(text, fileName) {
  const href = URL.createObjectURL(new Blob([text]));
  h('a', { href, download: fileName }).click();
  URL.revokeObjectURL(href);
}

/**
 * @typedef {object} Listing
 * @property {string} label
 * @property {() => string | Promise<string>} load
 * @property {string} [fileName] offers it as a download
 */

/** Listings, one shown at a time, and each loaded when it is chosen. @param {Listing[]} listings */
export function codeTabs(listings) {
  const body = h('div');
  const actions = h('div', 'actions');
  let chosen = listings[0];

  /** @param {Listing} listing */
  async function choose(listing) {
    chosen = listing;
    tabs.forEach((tab, index) => (tab.ariaPressed = String(listings[index] === listing)));
    fill(actions);
    try {
      const text = await listing.load();
      if (chosen !== listing) return;
      const { fileName } = listing;
      fill(body, h('pre', { tabindex: 0, role: 'region', 'aria-label': listing.label }, text));
      fill(actions,
        fileName && h('button', { type: 'button', click: () => download(text, fileName) }, 'Download'),
        copyButton('Copy', () => text));
    } catch (error) {
      if (chosen === listing) fill(body, errorNotice(error));
    }
  }

  const tabs = listings.map((listing) =>
    h('button', { type: 'button', class: 'tab', click: () => choose(listing) }, listing.label));
  choose(chosen);
  return h('div', 'code', h('div', 'spread', h('div', 'actions', tabs), actions), body);
}

/** Text that a shell takes as one word, as it is. @param {string} text */
export const shellWord = (text) => (/^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`);

/** A curl command for this service. @param {string} file @param {string} apiPath @param {string} [method] */
export function curlExample(file, apiPath, method) {
  const url = new URL(apiPath, location.href);
  const flags = [method && `-X ${method}`, storedToken() && '-H "Authorization: Bearer $UNSKEW_TOKEN"'];
  const command = ['curl', ...flags, `--data-binary @${file}`, shellWord(url.href)].filter(Boolean).join(' ');
  return codeTabs([{ label: 'Shell', load: () => command }]);
}
