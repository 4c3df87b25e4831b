// What the user has typed or chosen, and not yet sent. It outlives its view, so that no redraw or visit loses it.

/** The controls themselves are kept, as a file cannot be written down. @type {Map<string, HTMLElement>} */
const drafts = new Map();

/**
 * The controls that were last touched under this key, or else the fresh ones.
 * @param {string} key @param {HTMLElement} fresh
 */
export function draft(key, fresh) {
  fresh.addEventListener('input', () => drafts.set(key, fresh));
  return drafts.get(key) ?? fresh;
}

/** @param {string} key */
export const dropDraft = (key) => drafts.delete(key);

export const dropAllDrafts = () => drafts.clear();

export const isFormHalfDone = () => [...drafts.values()].some((kept) => kept.isConnected && kept.closest('form'));
