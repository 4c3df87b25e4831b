// Starts the page, and shows the view that the address names.
import { currentAddress, go, redraw } from './address.js';
import { isReader, learnAccess, mayWrite, signIn } from './api.js';
import { startTooltips } from './charts/tooltip.js';
import { byId, fill, h } from './dom.js';
import { dropAllDrafts } from './drafts.js';
import { Problem } from './exchange.js';
import { emptyState, sentence } from './parts/basics.js';
import { startTheme } from './theme.js';
import { forgetToken, onForgottenElsewhere, storedToken } from './token.js';
import { startDrops } from './uploads/drops.js';
import { comparisonView } from './views/comparison.js';
import { tableView, tablesView } from './views/hot_keys.js';
import { jobView } from './views/job.js';
import { jobsView } from './views/jobs.js';
import { planView, plansView } from './views/plans.js';
import { runView } from './views/run.js';
import { runsView } from './views/runs.js';

/** @type {[RegExp, (query: URLSearchParams, name: string) => Promise<View>][]} */
const ROUTES = [
  [/^(?:jobs)?$/, jobsView],
  [/^jobs\/([^/]+)$/, jobView],
  [/^runs$/, runsView],
  [/^runs\/([^/]+)$/, runView],
  [/^runs\/([^/]+)\/compare$/, comparisonView],
  [/^hot-keys$/, tablesView],
  [/^hot-keys\/([^/]+)$/, tableView],
  [/^plans$/, plansView],
  [/^plans\/([^/]+)$/, planView],
];

/** @type {Record<number, string>} */
const FAILURES = { 0: 'No connection', 401: 'This service needs a token', 404: 'Not found' };
const NOWHERE = new Problem(404, 'Nothing has this address. The link may have been cut short.');

/** @param {unknown} cause @returns {View} */
function failureView(cause) {
  const error = cause instanceof URIError ? NOWHERE : cause;
  const status = error instanceof Problem ? error.status : 500;
  const title = FAILURES[status] ?? 'This page could not be shown';
  const detail = status === 401 ? 'Whoever runs the service can give you one.' : sentence(error);
  const action = status === 404
    ? h('a', { class: 'button', href: '#/jobs' }, 'See all jobs')
    : h('button', { class: 'primary', click: () => go() }, status === 401 ? 'Enter a token' : 'Try again');
  return { title, content: h('div', { role: 'alert' }, emptyState(h('h1', {}, title), detail, action)) };
}

/** @param {string} route @param {URLSearchParams} query */
async function loadView(route, query) {
  await learnAccess();
  for (const [pattern, view] of ROUTES) {
    const match = pattern.exec(route);
    if (match) return view(query, decodeURIComponent(match[1] ?? ''));
  }
  throw NOWHERE;
}

/** @param {string} route @param {View} view */
function showFrame(route, view) {
  document.title = `${view.title} · unskew`;
  for (const link of document.querySelectorAll('header nav a')) {
    link.ariaCurrent = link.getAttribute('href') === `#/${route.split('/')[0] || 'jobs'}` ? 'page' : null;
  }
  byId('choose-log').hidden = !mayWrite();
  byId('change-token').hidden = !isReader();
  byId('forget-token').hidden = !storedToken();
}

let newestVisit = 0;

/** @param {boolean} isNewPlace otherwise the user keeps their place on the page */
async function show(isNewPlace) {
  const visit = ++newestVisit;
  const main = byId('view');
  const { route, query } = currentAddress();
  const focused = /** @type {HTMLElement} */ (document.activeElement);
  main.ariaBusy = 'true';
  const view = await loadView(route, query).catch(failureView);
  if (visit !== newestVisit) return;
  const { scrollY: top } = window;
  showFrame(route, view);
  main.dataset.job = view.job ?? '';
  fill(main, view.content);
  main.ariaBusy = null;
  scrollTo(0, isNewPlace ? 0 : top);
  if (isNewPlace) view.landing?.scrollIntoView();
  if (visit > 1) (!isNewPlace && focused.isConnected ? focused : main).focus({ preventScroll: true });
}

/** Clears all that the token let this tab see. */
function signOut() {
  dropAllDrafts();
  fill(byId('view'));
  fill(byId('uploads'));
  showFrame(currentAddress().route, { title: 'Signed out', content: null });
  go();
}

byId('skip').addEventListener('click', () => byId('view').focus());
byId('change-token').addEventListener('click', async () => (await signIn('readOnly')) && redraw());
byId('forget-token').addEventListener('click', () => {
  forgetToken();
  signOut();
});
onForgottenElsewhere(signOut);
addEventListener('hashchange', () => show(true));
addEventListener('redraw', () => show(false));
startTheme();
startTooltips();
startDrops();
show(true);
