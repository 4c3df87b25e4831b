// Validating a plan on samples, and the verdict.
import { path } from '../address.js';
import { get, getAll, send } from '../api.js';
import { loadCharts } from '../charts/load.js';
import { fill, h } from '../dom.js';
import { count, date, valueText, words } from '../format.js';
import { bullets, disclosure, errorNotice, notice, toneOf } from './basics.js';
import { codeTabs } from './code.js';
import { fileField, form } from './forms.js';
import { numbers, table } from './table.js';

/** @type {[string, 'rows' | 'max_partition_rows' | 'max_partition_output_rows' | 'shuffled_rows'][]} */
const MEASURES = [
  ['In the result', 'rows'],
  ['Into the fullest partition', 'max_partition_rows'],
  ['Out of the fullest partition', 'max_partition_output_rows'],
  ['Shuffled', 'shuffled_rows'],
];

/** @param {WrongRow[]} examples */
function exampleTable(examples) {
  const rowText = (/** @type {object | null} */ row) => (row ? h('code', {}, valueText(row)) : 'no row');
  return table('Rows that differ', examples, [
    { label: 'Left row', kind: 'text', cell: (example) => rowText(example.left) },
    { label: 'Right row', kind: 'text', cell: (example) => rowText(example.right) },
    numbers('Times expected', (example) => example.plain),
    numbers('Times returned', (example) => example.planned),
  ]);
}

/** A plan can return the right rows and still be no good. @param {Verdict} verdict */
function headline({ status, problems }) {
  if (status !== 'passed' || !problems.length) return { tone: toneOf(status), text: words(status) };
  const isWorse = problems.some((problem) => problem.code === 'load_worse');
  return { tone: toneOf('inconclusive'), text: isWorse ? 'Same rows, worse load' : 'Same rows, uneven load' };
}

/** @param {Verdict} verdict */
function verdictReport(verdict) {
  const { plain, planned, sample, assumptions = [] } = verdict;
  const sizes = sample.right_rows === undefined
    ? count(sample.left_rows)
    : `${count(sample.left_rows)} left and ${count(sample.right_rows)} right`;
  const when = verdict.validated_ms ? `, ${date(verdict.validated_ms)}` : '';
  const { tone, text } = headline(verdict);
  return [
    notice(tone,
      h('strong', 'verdict', text), ' ', verdict.summary,
      h('div', {}, `Version ${verdict.plan.version}, on ${sizes} rows${when}.`)),
    verdict.problems.map(({ code, detail, examples }) => [
      h('p', {}, h('strong', {}, words(code)), '. ', detail),
      examples?.length ? exampleTable(examples) : null,
    ]),
    table('Rows on the sample', MEASURES, [
      { label: 'Rows on the sample', kind: 'text', cell: ([label]) => label },
      { label: 'Unchanged', kind: 'number', cell: ([, measure]) => count(plain[measure]) },
      { label: 'With the plan', kind: 'number', cell: ([, measure]) => count(planned[measure]) },
    ]),
    loadCharts(plain, planned),
    assumptions.length > 0 && notice('plain', 'It assumes:', bullets(assumptions)),
  ];
}

/** @param {Plan} plan @param {HTMLElement} report where the verdict goes */
function samplesForm({ name, operation }, report) {
  const fields = operation === 'join'
    ? [fileField('Left sample', 'left', true), fileField('Right sample', 'right', true)]
    : fileField('Sample', 'left', true);
  return [
    h('p', 'muted', 'Runs the plan and the plain query on samples (CSV, TSV or JSON Lines), which are not stored.'),
    disclosure('Code that draws samples, and a check at full size', () => codeTabs([
      { label: 'Sampler', load: () => get(path`v1/plans/${name}/sampler`), fileName: 'sampler.py' },
      { label: 'Full check', load: () => get(path`v1/plans/${name}/check`), fileName: 'check.py' },
    ])),
    form({
      label: 'Validate',
      draftKey: `samples for ${operation} ${name}`,
      fields: h('div', 'fields', fields),
      after: 'keep',
      async act(body, transfer) {
        fill(report, h('div')); // The last verdict must not stand under a refusal, nor arrive late.
        fill(report, verdictReport(await send('POST', path`v1/plans/${name}/validations`, { body, ...transfer })));
        report.firstElementChild?.scrollIntoView({ block: 'nearest' });
      },
    }),
  ];
}

/** The newest verdict on this version. @param {Plan} plan @param {boolean} [isCurrent] only then can it get another */
export function validation(plan, isCurrent = true) {
  const report = h('div', { class: 'stack', role: 'status' });
  getAll(path`v1/plans/${plan.name}/validations`, 'validations').then((/** @type {Verdict[]} */ verdicts) => {
    const verdict = verdicts.find((stored) => stored.plan.version === plan.version);
    if (report.hasChildNodes()) return;
    fill(report, verdict ? verdictReport(verdict) : notice('plain', `Version ${plan.version} has not been validated.`));
  }, (error) => fill(report, errorNotice(error)));
  return [isCurrent && samplesForm(plan, report), report];
}
