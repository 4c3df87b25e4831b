// Accepting a finding, so that the job's gate lets it through.
import { path, redraw } from '../address.js';
import { mayWrite, send } from '../api.js';
import { h } from '../dom.js';
import { disclosure, notice } from './basics.js';
import { actionButton, field, form, typed } from './forms.js';

/** @param {string} job @param {string} id of the finding */
const acceptancePath = (job, id) => path`v1/jobs/${job}/accepted/${id}`;

/** @param {string} job @param {Acceptance} acceptance */
export function acceptanceNotice(job, { id, reason, until, expired }) {
  const withdraw = () => send('DELETE', acceptancePath(job, id)).then(redraw);
  const state = expired ? `Was accepted until ${until}.` : `Accepted until ${until}, unless it gets worse.`;
  return notice(expired ? 'doubtful' : 'plain', h('div', 'spread',
    h('span', {}, h('strong', {}, state), ' ', reason),
    h('div', 'actions small', actionButton('Withdraw', withdraw))));
}

/** @param {string} job @param {string} id of the finding */
export function acceptForm(job, id) {
  const today = new Date().toISOString().slice(0, 'YYYY-MM-DD'.length);
  return mayWrite() && disclosure('Accept this finding', () => h('div', 'stack snug',
    h('p', 'muted', 'The gate and the webhook pass over it until the last day, or until it gets worse.'),
    form({
      label: 'Accept',
      draftKey: `acceptance of ${job} ${id}`,
      fields: h('div', 'fields',
        field('Reason', h('input', { name: 'reason', required: true, maxlength: 1000 })),
        field('Last day (UTC)', h('input', { name: 'until', type: 'date', required: true, min: today }))),
      async act(data) {
        const body = JSON.stringify({ reason: typed(data, 'reason'), until: typed(data, 'until') });
        await send('PUT', acceptancePath(job, id), { body });
        redraw();
      },
    })));
}
