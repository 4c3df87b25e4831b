// What a plan is predicted to do, and its code.
import { path } from '../address.js';
import { get, send } from '../api.js';
import { loadCharts } from '../charts/load.js';
import { h } from '../dom.js';
import { compact, count, plural, ratio, words } from '../format.js';
import { bullets, figures, notice } from './basics.js';
import { codeTabs } from './code.js';
import { actionButton } from './forms.js';

/** Puts a spec under a plan's name. @param {Plan} plan @param {string} [body] by default its own, which adopts the
 * strategy that is best today @returns {Promise<Plan>} */
export function planAgain({ name, run, spec }, body = JSON.stringify(spec)) {
  return send('PUT', path`v1/plans/${name}`, { query: { run }, body });
}

/** It stands in the place of the plan's reason, which no longer holds.
 * @param {Plan} plan @param {(plan: Plan) => void} [onAdopted] */
function outdatedNotice(plan, onAdopted) {
  const { strategy, better_strategy: better = strategy } = plan;
  const change = better === strategy ? 'The keys have changed their type.' : `${words(better)} would now be better.`;
  return notice('doubtful', h('div', 'spread',
    h('span', {}, `${change} That takes a new plan, whose code you then deploy.`),
    onAdopted && actionButton('Plan it again', () => planAgain(plan).then(onAdopted))));
}

/** @param {Plan} plan @param {(plan: Plan) => void} [onAdopted] absent for an old version */
export function planOutcome(plan, onAdopted) {
  const { predicted, unsalted } = plan;
  const partitions = `at ${plural(plan.partitions, 'partition')}`;
  const overMean = (/** @type {Load} */ load) => ratio(load.max_partition_rows / Math.max(1, load.mean_partition_rows));
  return [
    plan.needs_redeploy ? outdatedNotice(plan, onAdopted) : h('p', {}, plan.why),
    plan.warnings.map((warning) => notice('doubtful', warning)),
    figures([
      ['Strategy', words(plan.strategy), plural(plan.hot_key_count, 'hot key')],
      ['Fullest partition', `${compact(predicted.max_partition_rows)} rows`,
        `${compact(unsalted.max_partition_rows)} unchanged`],
      ['Over the mean', overMean(predicted), `${overMean(unsalted)} unchanged`],
      plan.broadcast_rows && !plan.extra_rows
        ? ['Rows broadcast', count(plan.broadcast_rows), partitions]
        : ['Rows copied', count(plan.extra_rows), partitions],
    ]),
    loadCharts(unsalted, predicted, { partitions: plan.partitions }),
    plan.assumptions.length > 0 && notice('plain', 'It assumes:', bullets(plan.assumptions)),
  ];
}

/** @param {Plan} plan */
function usage({ operation, spec }) {
  const code = (/** @type {string} */ text) => h('code', {}, text);
  if (operation !== 'join') return ['In the job, ', code(`${operation}(rows)`), ` replaces the ${operation}.`];
  return [
    'In the job, ', code('left.join(right, on, how)'), ' becomes ', code('join(left, right, on, how)'), '.',
    spec.needs_on && ' Give it your whole ON clause, which the log does not prove.',
  ];
}

/** @param {Plan} plan */
export function planCode(plan) {
  const { name, version, strategy } = plan;
  if (strategy === 'manual') return notice('plain', 'This is your own salting, so the plan has no code.');
  // Only the page knows the service's address behind a proxy's prefix.
  const query = { version, salts_url: new URL(path`v1/plans/${name}/salts`, location.href).href };
  const code = (/** @type {string} */ lang) => () => get(path`v1/plans/${name}/code`, { ...query, lang });
  const salts = () => get(path`v1/plans/${name}/salts`, { format: 'csv', version });
  const listings = codeTabs([
    { label: 'PySpark', load: code('pyspark'), fileName: 'rewrite.py' },
    { label: 'Scala', load: code('scala'), fileName: 'Rewrite.scala' },
    { label: 'SQL', load: code('sql'), fileName: 'rewrite.sql' },
    { label: 'Salts', load: salts, fileName: 'salts.csv' },
  ]);
  return [h('p', {}, usage(plan)), listings];
}
