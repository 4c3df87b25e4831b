// The public API. Paths are relative, so the page also works under a proxy's prefix.
import { Problem, exchange } from './exchange.js';
import { askForToken, storedToken } from './token.js';

const LONGEST_PAGE = 1000;

/** What the service last said of a token. @type {{token: string | null, mayWrite: boolean} | undefined} */
let access;

/** @param {'missing' | 'wrong' | 'readOnly'} need */
export function signIn(need) {
  return askForToken(need, async (token) => {
    const { body } = await exchange('GET', 'v1/access', token).catch((error) => {
      throw error.status === 401 ? new Error('That token is wrong.') : error;
    });
    if (need === 'readOnly' && !body.may_write) throw new Error('That token only reads, too.');
  });
}

/** @param {unknown} error @param {string | null} token */
function tokenNeed(error, token) {
  const status = error instanceof Problem ? error.status : 0;
  if (status === 401) return token ? 'wrong' : 'missing';
  return status === 403 && token ? 'readOnly' : null;
}

/**
 * Asks for a token when the service wants one, or a stronger one, and then tries again.
 * @param {string} method @param {string} path @param {import('./exchange.js').Options} [options]
 */
export async function request(method, path, options) {
  for (;;) {
    const token = storedToken();
    try {
      return await exchange(method, path, token, options);
    } catch (error) {
      const need = tokenNeed(error, token);
      if (!need || (token === storedToken() && !(await signIn(need)))) throw error;
    }
  }
}

/** The same, for the reply's JSON or text alone. @param {Parameters<typeof request>} call */
export const send = async (...call) => (await request(...call)).body;

/** @param {string} path @param {Query} [query] */
export const get = (path, query) => send('GET', path, { query });

/** For a `catch`: what is not there is undefined. @param {unknown} error */
export function unlessMissing(error) {
  if (error instanceof Problem && error.status === 404) return undefined;
  throw error;
}

/**
 * Every page of a list.
 * @param {string} path @param {string} member @param {Query} [query] @returns {Promise<any[]>}
 */
export async function getAll(path, member, query) {
  const items = [];
  for (;;) {
    const page = await get(path, { ...query, limit: LONGEST_PAGE, offset: items.length });
    items.push(...page[member]);
    if (!page.next) return items;
  }
}

/** Asks the service once for each token. */
export async function learnAccess() {
  if (access?.token === storedToken()) return;
  const reply = await get('v1/access');
  access = { token: storedToken(), mayWrite: reply.may_write };
}

/** Whether to offer changes, as far as learnAccess() has found. */
export const mayWrite = () => access?.token === storedToken() && access.mayWrite;

export const isReader = () => access?.token === storedToken() && !access.mayWrite;
