// From a finding to a proven plan in three steps. Their state is the service's, so a shared link shows it too.
import { addressOf, path } from '../address.js';
import { get, getAll, mayWrite, send, unlessMissing } from '../api.js';
import { fill, h } from '../dom.js';
import { capitalized } from '../format.js';
import { card, disclosure, errorNotice, link, notice, section } from './basics.js';
import { codeTabs } from './code.js';
import { countsForm, storedNotice } from './counts.js';
import { field, form, select, typed } from './forms.js';
import { planAgain, planCode, planOutcome } from './plan.js';
import { specFields, strategiesFor } from './spec_fields.js';
import { validation } from './verdict.js';

const JOB_CHARACTERS_IN_NAME = 40;

/** @typedef {(stored: HotKeyTable) => Promise<Child>} OnStored gives what else there is to say of the counts */

/** @param {Finding} finding @param {Report['run']} run @param {OnStored} onStored */
function countsStep(finding, run, onStored) {
  const tables = Object.entries(finding.hot_key_tables);
  const hotTable = finding.hot_key_tables[finding.side === 'right' ? 'right' : 'left'];
  /** @type {[string, string][]} */
  const options = tables.map(([side, name]) => [name, tables.length > 1 ? `${capitalized(side)}: ${name}` : name]);
  const probe = (/** @type {string} */ lang) => () => get(path`v1/findings/${finding.id}/probe`, { lang, run: run.id });
  return [
    h('p', 'muted', 'A log never holds key values. The probe counts them and posts the counts.',
      mayWrite() && ' Or paste counts that you have.'),
    disclosure('The probe, to run on your Spark', () => codeTabs([
      { label: 'PySpark', load: probe('pyspark'), fileName: 'probe.py' },
      { label: 'SQL', load: probe('sql'), fileName: 'probe.sql' },
    ])),
    countsForm({
      draftKey: `counts for ${run.job} ${finding.id}`,
      table: field('Hot-key table', select('table', options, hotTable)),
      keys: finding.keys,
      onStored: async (stored) => [storedNotice(stored), await onStored(stored)],
    }),
  ];
}

/** Jobs that run the same query have the same finding, and each has its own plan.
 * @param {PlanSummary} plan @param {Finding} finding @param {Report['run']} run */
const isPlanOf = (plan, finding, run) => plan.finding === finding.id && plan.job === run.job;

/** @param {Finding} finding @param {Report['run']} run @param {Plan | undefined} current
 * @param {(plan: Plan) => void} onPlanned */
function planForm(finding, run, current, onPlanned) {
  const spec = specFields(finding, current?.spec ?? {});
  const suggested = `${[...run.job].slice(0, JOB_CHARACTERS_IN_NAME).join('')}-${finding.id.slice(0, 8)}`;
  const name = h('input', { name: 'name', required: true, value: current?.name ?? suggested });
  return form({
    label: 'Make the plan',
    draftKey: `plan for ${run.job} ${finding.id}`,
    fields: [field('Plan name', name), spec.fields],
    async act(data, transfer) {
      const apiPath = path`v1/plans/${typed(data, 'name') ?? suggested}`;
      const body = JSON.stringify(spec.read(data));
      const holder = await get(apiPath).catch(unlessMissing);
      if (holder && !isPlanOf(holder, finding, run)) {
        throw new Error('Another query has a plan of this name, and its job may be reading it. Choose another name.');
      }
      onPlanned(await send('PUT', apiPath, { query: { run: run.id }, body, signal: transfer.signal }));
    },
  });
}

/**
 * The plan that this job last made for a finding, and those that name it but whose job is not known.
 * @param {Finding} finding @param {Report['run']} run @returns {Promise<{plan?: Plan, strays: PlanSummary[]}>}
 */
async function plansOf(finding, run) {
  /** @type {PlanSummary[]} */
  const plans = await getAll('v1/plans', 'plans');
  const [newest] = plans.filter((plan) => isPlanOf(plan, finding, run)).sort((a, b) => b.created_ms - a.created_ms);
  const ids = [finding.id, ...finding.former_ids];
  return {
    plan: newest && (await get(path`v1/plans/${newest.name}`)),
    strays: plans.filter((plan) => !plan.job && ids.includes(plan.finding ?? '')),
  };
}

/** @param {PlanSummary} plan */
function strayNotice({ name }) {
  return notice('plain', 'The plan ', link(addressOf.plan(name), name),
    ' may be for this operator, but it does not say which job it belongs to.');
}

/** @param {Finding} finding @param {Report['run']} run @param {OnStored} onCounted */
function planSteps(finding, run, onCounted) {
  const asking = h('div', 'stack snug');
  const planned = h('div', 'stack', !mayWrite() && h('p', 'muted', 'No plan has been made for this finding.'));
  const proof = h('div', 'stack snug', h('p', 'muted', 'With a plan, prove on a sample that no row is lost.'));
  /** @type {Plan | undefined} */
  let shown;

  /** @param {Plan} plan */
  function showPlan(plan) {
    shown = plan;
    fill(planned,
      h('p', { role: 'status' }, link(addressOf.plan(plan.name), plan.name), `, version ${plan.version}.`),
      planOutcome(plan, showPlan),
      planCode(plan));
    fill(proof, validation(plan));
  }

  plansOf(finding, run).then(({ plan, strays }) => {
    fill(asking, strays.map(strayNotice), planForm(finding, run, plan, showPlan));
    if (plan) showPlan(plan);
  }, (error) => fill(asking, errorNotice(error)));

  /** A refresh keeps a plan's strategy for the sake of its deployed salts, and a plan without hot keys has none. */
  async function followCounts() {
    const { plan } = await plansOf(finding, run);
    if (plan) showPlan(plan.needs_redeploy && shown?.hot_key_count === 0 ? await planAgain(plan) : plan);
  }

  /** @type {OnStored} */
  const onStored = async (stored) => [
    await onCounted(stored),
    stored.plans.length > 0 && (await followCounts().then(() => null, errorNotice)),
  ];
  return card('Fix it in code',
    h('p', 'muted', 'For a job that neither settings nor the plugin can cure: a rewrite that you put in its code.'),
    h('ol', 'steps',
      h('li', {}, section('Count the keys', countsStep(finding, run, onStored))),
      h('li', {}, section('Plan the rewrite', asking, planned)),
      h('li', {}, section('Validate it', proof))));
}

/**
 * The steps to a plan or, where none would cure the finding, only the one that names its keys.
 * @param {Finding} finding @param {Report['run']} run @param {OnStored} onCounted
 * @returns {{element?: HTMLElement, start?: (strategy: string) => void}}
 */
export function fixSteps(finding, run, onCounted) {
  if (finding.severity === 'info' || !Object.keys(finding.hot_key_tables).length) return {};
  const strategies = strategiesFor(finding);
  if (!strategies.length) return { element: card('Name the hot keys', countsStep(finding, run, onCounted)) };
  const element = planSteps(finding, run, onCounted);

  /** Leads to the first step, with an advice's strategy chosen if a plan can follow it. @param {string} strategy */
  function start(strategy) {
    const chooser = /** @type {HTMLSelectElement | null} */ (element.querySelector('[name=strategy]'));
    if (chooser && strategies.includes(strategy)) chooser.value = strategy;
    element.scrollIntoView();
    element.querySelector('textarea')?.focus();
  }
  return { element, start };
}
