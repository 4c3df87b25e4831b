// One request and its reply. Whatever goes wrong on the way becomes a Problem that names the cause.
import { withQuery } from './address.js';

// After so long in silence, a request asks whether the service is there at all, and waits as long again to hear.
const PATIENCE_MS = 8000;
// A live service that has not begun to answer a read by then is stuck. An upload or a validation may take any time.
const LONGEST_READ_MS = 60000;
const PROBLEM_TYPE = 'application/problem+json';

/**
 * @typedef {object} Options
 * @property {Query} [query]
 * @property {XMLHttpRequestBodyInit} [body]
 * @property {(sent: number, total: number) => void} [onProgress]
 * @property {AbortSignal} [signal]
 */

export class Problem extends Error {
  /** @param {number} status the service's; 0 if it was not the service that answered @param {string} detail */
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

/** A bigint key past 2^53 would print as its neighbour, so this keeps its digits. */
class ExactNumber extends Number {
  /** @param {string} digits */
  constructor(digits) {
    super(digits);
    this.digits = digits;
  }

  toString() {
    return this.digits;
  }
}

/** @param {string} _name @param {unknown} value @param {{source?: string}} [context] */
function keepDigits(_name, value, context) {
  const isRounded = typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER;
  return isRounded && context?.source ? new ExactNumber(context.source) : value;
}

/** @param {string} text */
function parsed(text) {
  try {
    return JSON.parse(text, /\d{16}/.test(text) ? keepDigits : undefined); // A reviver is slow on a large run.
  } catch {
    throw new Problem(0, 'The reply was cut off or damaged on its way. Try again.');
  }
}

/** What to do about a reply that is not the service's. @param {number} status */
function proxyAdvice(status) {
  if (status === 413) return "Raise the proxy's limit on the size of a request.";
  if (status === 504) return "Check that the service is running, or raise the proxy's time limit.";
  if (status >= 500) return 'Check that the service is running, and that the proxy can reach it.';
  if (status === 404) return 'Check that the proxy passes every path on to the service.';
  return 'If the proxy has its own sign-in, load the page again to renew it.';
}

/** The API's errors are all problem documents, and none of its replies is HTML. @param {XMLHttpRequest} reply */
function bodyOf(reply) {
  const { status, responseText: text } = reply;
  const type = reply.getResponseHeader('Content-Type') ?? '';
  if (type.startsWith(PROBLEM_TYPE)) throw new Problem(status, parsed(text).detail);
  if (status >= 400 || type.includes('html')) {
    const answer = status >= 400 ? `HTTP ${status}` : 'a web page';
    throw new Problem(0, `A proxy answered with ${answer} in place of unskew. ${proxyAdvice(status)}`);
  }
  return type.includes('json') ? parsed(text) : text;
}

/** Any reply is a sign of life. @returns {Promise<boolean>} */
function isServiceThere() {
  const signal = AbortSignal.timeout(PATIENCE_MS);
  return fetch('healthz', { signal, cache: 'no-store' }).then(() => true, () => false);
}

/**
 * Gives up on a request that nobody is working on.
 * @param {XMLHttpRequest} request @param {boolean} isRead @param {(problem: Problem) => void} giveUp
 */
function watch(request, isRead, giveUp) {
  let heardMs = performance.now();
  const hear = () => (heardMs = performance.now());
  const silentMs = () => performance.now() - heardMs;
  const look = async () => {
    const isGone = silentMs() >= PATIENCE_MS && !(await isServiceThere()) && silentMs() >= PATIENCE_MS;
    if (request.readyState === request.DONE || request.readyState === request.UNSENT) return;
    if (!isGone && !(isRead && silentMs() >= LONGEST_READ_MS)) {
      timer = setTimeout(look, PATIENCE_MS);
      return;
    }
    const doubt = isRead ? '' : ' It may still make this change.';
    giveUp(new Problem(0, `The service has not answered for ${Math.round(silentMs() / 1000)} seconds.${doubt}`));
    request.abort();
  };
  let timer = setTimeout(look, PATIENCE_MS);
  request.addEventListener('progress', hear);
  request.upload.addEventListener('progress', hear);
  request.addEventListener('loadend', () => clearTimeout(timer));
}

/**
 * Not fetch(), which cannot tell an upload's progress.
 * @param {string} method @param {string} path @param {string | null} token @param {Options} [options]
 * @returns {Promise<{status: number, body: any}>} the body is JSON or text
 */
export async function exchange(method, path, token, { query, body, onProgress, signal } = {}) {
  const request = new XMLHttpRequest();
  const ofFile = body && typeof body !== 'string' ? ', and that the file has not changed since you chose it' : '';
  await new Promise((resolve, reject) => {
    request.open(method, withQuery(path, query));
    if (token) request.setRequestHeader('Authorization', `Bearer ${token}`);
    if (onProgress) request.upload.onprogress = (event) => onProgress(event.loaded, event.total);
    signal?.addEventListener('abort', () => request.abort());
    request.onload = resolve;
    request.onabort = () => reject(new Problem(0, 'Cancelled.'));
    request.onerror = () => reject(new Problem(0, `The service did not answer. Check that it is running${ofFile}.`));
    watch(request, method === 'GET', reject);
    request.send(body);
  });
  return { status: request.status, body: bodyOf(request) };
}
