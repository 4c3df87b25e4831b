// What the plugin does to a job's operators, what that saved, and the user's say in it.
import { addressOf, path, redraw } from '../address.js';
import { get, send } from '../api.js';
import { fill, h } from '../dom.js';
import { capitalized, duration, plural, words } from '../format.js';
import { badge, bullets, card, link } from './basics.js';
import { actionButton } from './forms.js';
import { pager } from './table.js';

const MOST_CURES = 1000;

/** @param {string} job @returns {Promise<JobCures>} */
export const loadCures = (job) => get(path`v1/jobs/${job}/cures`, { limit: MOST_CURES });

/** @param {string} job @param {Cure} cure */
function controls(job, { id, control, remedy, served }) {
  /** @param {string} label @param {Cure['control']} wanted */
  const setter = (label, wanted) => actionButton(label, async () => {
    await send('PUT', path`v1/jobs/${job}/cures/${id}`, { body: JSON.stringify({ control: wanted }) });
    redraw();
  });
  return h('div', 'actions small',
    control !== 'stopped' && served && setter('Stop', 'stopped'),
    control === 'auto' && remedy && setter('Pin', 'pinned'),
    control !== 'auto' && setter(control === 'pinned' ? 'Unpin' : 'Resume', 'auto'));
}

/** @param {Cure} cure */
function savings({ saved_ms: saved, total_saved_ms: total, applications, before, after }) {
  const hasTimes = saved !== null && before && after;
  return h('div', 'facts muted',
    h('span', {}, applications ? `Applied ${plural(applications, 'time')}` : 'Not applied yet'),
    hasTimes && h('span', {}, `Longest task ${duration(before.task_ms)} → ${duration(after.task_ms)}`),
    total > 0 && h('span', {}, `${duration(total)} saved in all`));
}

/** @param {string} job @param {Cure} cure */
function cureItem(job, cure) {
  const { title, state, control, remedy, action, why, withdrawn } = cure;
  const name = link(addressOf.run(cure.run, cure.finding ?? undefined), capitalized(title));
  return h('div', 'item stack snug',
    h('div', 'spread',
      h('h3', {}, badge(control === 'stopped' ? control : state), control === 'pinned' && badge(control), ' ', name),
      controls(job, cure)),
    remedy && action && h('p', {}, h('strong', {}, words(remedy)), `: ${action}.`),
    h('p', {}, control === 'stopped' ? 'Runs that start from now on get no cure for this operator.' : why),
    remedy && savings(cure),
    bullets(withdrawn.map((item) => `${words(item.remedy)} was withdrawn. ${item.why}`)));
}

/** @param {string} job @param {JobCures} reply */
export function curesCard(job, { cures, total, total_saved_ms: saved }) {
  const list = h('div', 'stack');
  const pages = pager(cures, 5, (page) => fill(list, page.map((cure) => cureItem(job, cure))));
  return card("The plugin's cures",
    saved > 0 && h('p', {}, 'They have saved about ', h('strong', {}, duration(saved)), ' in all.'),
    total > cures.length && h('p', 'muted', `The first ${plural(cures.length, 'cure')}; the API lists the rest.`),
    list,
    pages.element);
}
