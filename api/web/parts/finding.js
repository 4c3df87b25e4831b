// One finding in full: the evidence, AQE's part in it, the advice, and the way to a plan.
import { addressOf } from '../address.js';
import { taskHistogram } from '../charts/histogram.js';
import { fill, h } from '../dom.js';
import { amount, bytes, count, duration, plural, ratio, stageNumber, valueText, words } from '../format.js';
import { adviceSection } from './advice.js';
import { badge, bullets, card, errorNotice, figures, link, meter, notice, section, terms } from './basics.js';
import { curesWithoutCode } from './cure.js';
import { fixSteps } from './fix.js';
import { numbers, table } from './table.js';

const INPUT = 'Input';
const LISTED_STAGES = 12;

/** What a side is, where it is not a table as stored. @type {Record<string, string>} */
const INPUT_KINDS = { filtered: 'filtered', derived: 'computed from it', joined: "A join's result", united: 'A union' };

/** @param {Finding} finding */
function whereabouts({ where, stages, occurrences, functions = [] }) {
  const code = (/** @type {string | null} */ text) => text && h('code', {}, text);
  const listed = stages.slice(0, LISTED_STAGES);
  const rest = occurrences > listed.length ? ` and ${count(occurrences - listed.length)} more` : '';
  return terms([
    ['Query', code(where.description)],
    ['Writes', code(where.writes)],
    ['Called at', code(where.call_site)],
    ['Computes', code(functions.map((text) => text ?? 'unknown').join(', '))],
    ['Stages', stages.length > 1 && listed.join(', ') + rest],
  ]) || h('p', 'muted', 'The log does not name its query. Call setJobDescription() before the query, and it will.');
}

/** @param {Finding} finding */
function headlineFigures(finding) {
  const { unit, task, occurrences } = finding;
  const atLeast = task.state === 'succeeded' ? '' : '≥ ';
  const about = finding.estimated ? '≈ ' : '';
  const suffix = unit === 'rows' ? ' rows' : '';
  const repeats = `${duration(finding.total_lost_ms)} over ${plural(occurrences, 'stage')} like it`;
  const where = `task ${task.index}${task.host ? ` on ${task.host}` : ''}`;
  /** @type {Parameters<typeof figures>[0]} */
  const data = finding.cause === 'slow_task' ? [] : [
    ['Data ratio', about + ratio(finding.ratio), 'hot task to typical'],
    ["Hot task's data", about + amount(finding.hot, unit) + suffix,
      `typically ${amount(finding.typical, unit)}${suffix}`],
  ];
  return figures([
    ['Time lost', atLeast + duration(finding.lost_ms), occurrences > 1 ? repeats : where],
    ["Hot task's time", atLeast + duration(finding.task_ms), `typically ${duration(finding.typical_task_ms)}`],
    ...data,
  ]);
}

/** @param {FindingSide} side */
function sideName({ table: name, input }) {
  const kind = INPUT_KINDS[input];
  if (name) return [h('strong', {}, name), kind && h('span', 'muted', `, ${kind}`)];
  return h('strong', {}, input === 'joined' || input === 'united' ? kind : 'An intermediate result');
}

/**
 * @param {FindingSide} side @param {string} name @param {boolean} isHot
 * @param {'bytes' | 'rows'} unit @param {number} max what a full bar stands for
 */
function sideBox(side, name, isHot, unit, max) {
  const totals = [side.rows > 0 && plural(side.rows, 'row'), side.bytes > 0 && bytes(side.bytes)].filter(Boolean);
  /** @param {string} label @param {number} value @param {string} series */
  const bar = (label, value, series) => [
    h('span', 'muted', label), meter(value, max, series), h('span', 'number', amount(value, unit)),
  ];
  return h('div', `side stack tight${isHot ? ' is-hot' : ''}`,
    h('div', 'spread', h('span', 'muted', name), isHot && badge('hot side', 'doubtful')),
    h('span', {}, sideName(side)),
    h('code', {}, side.keys.map((key, index) => side.key_expressions[index] ?? key).join(', ')),
    h('span', 'facts muted', totals.map((total) => h('span', {}, total))),
    side[`hot_${unit}`] > 0 && h('div', 'side-bars',
      bar('Hot task', side[`hot_${unit}`], isHot || name === INPUT ? 'hot' : 'calm'),
      bar('Typical', side[`typical_${unit}`], 'calm')));
}

/** @param {Finding} finding */
function operatorSection(finding) {
  const { left, right } = finding.sides;
  if (!right && !left.table && !left.keys.length) return null;
  const unit = left.hot_bytes || right?.hot_bytes ? 'bytes' : 'rows';
  const max = Math.max(left[`hot_${unit}`], right?.[`hot_${unit}`] ?? 0);
  const isHot = (/** @type {Side} */ side) => finding.side === side || finding.side === 'both';
  const facts = [
    finding.join_type && `${words(finding.join_type)} join`,
    finding.operator,
    finding.partitions && plural(finding.partitions, 'partition'),
    finding.null_keys && 'NULL keys',
    finding.salted && 'salted',
  ];
  return section(right ? 'The join' : 'The operator',
    h('div', right ? 'join' : 'join single',
      sideBox(left, right ? 'Left' : INPUT, isHot('left'), unit, max),
      right && sideBox(right, 'Right', isHot('right'), unit, max),
      h('div', 'operator', facts.filter(Boolean).join(' · ') || words(finding.cause))));
}

/** @param {Finding} finding */
function aqeSection({ aqe }) {
  return section(['Adaptive query execution ', badge(aqe.status)],
    h('p', {}, aqe.why),
    aqe.further_obstacles.length > 0 && h('p', 'muted', 'Also in the way:'),
    bullets(aqe.further_obstacles.map((obstacle) => obstacle.why)));
}

/** @param {Finding} finding */
function culpritSection({ hot_keys: keys, culprit, hot_key_tables: tables }) {
  if (!keys) return null;
  /** @param {string | null} side */
  const tableLink = (side) => {
    const name = tables[side === 'right' ? 'right' : 'left'];
    return name && side !== 'both' ? link(addressOf.table(name), name) : side;
  };
  return section('Hot keys',
    culprit?.summary && h('p', {}, culprit.summary),
    culprit?.warning && notice('doubtful', culprit.warning),
    keys.length > 0 && table('Hot keys of the finding', keys, [
      { label: 'Key', kind: 'text', cell: (key) => [
        h('code', {}, valueText(key.key)), ' ', key.in_hot_task && badge('in the hot task', 'doubtful'),
      ] },
      { label: 'Counted in', kind: 'text', cell: (key) => tableLink(key.side) },
      numbers('Rows', (key) => key.rows),
      { label: 'Partition', kind: 'number', cell: (key) => (key.partition === null ? '–' : count(key.partition)) },
    ], { size: 5 }));
}

/** @param {Finding} finding @param {Report['run']} run @param {() => Promise<Finding | undefined>} reload */
export function findingCards(finding, run, reload) {
  const culprit = h('div', {}, culpritSection(finding));
  const showCulprit = async () => {
    const fresh = (await reload()) ?? finding;
    fill(culprit, culpritSection(fresh));
    return fresh.culprit?.summary && notice('plain', fresh.culprit.summary);
  };
  const steps = fixSteps(finding, run, () => showCulprit().catch(errorNotice));
  const easyCures = curesWithoutCode(finding, run);
  const { state } = finding.task;
  const hasFailed = state !== 'succeeded' && state !== 'running';
  return [
    h('article', 'card stack roomy',
      h('div', 'stack snug',
        h('h2', { class: 'finding-title', tabindex: -1 },
          badge(finding.severity), ` Stage ${stageNumber(finding)}: `, finding.title),
        h('p', {}, finding.summary),
        whereabouts(finding),
        hasFailed && notice('bad', `The hot task did not succeed: ${words(state).toLowerCase()}.`)),
      headlineFigures(finding),
      h('div', 'columns', section('Task distribution', taskHistogram(finding)), operatorSection(finding)),
      culprit,
      aqeSection(finding)),
    card('The cure', h('div', 'stack roomy',
      easyCures,
      adviceSection(finding, easyCures.length ? 'Or by hand' : 'Advice', steps.start))),
    steps.element,
  ];
}
