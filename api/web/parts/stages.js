// A run's stages, in time and as a table. A very long run shows one stretch of them at a time.
import { path } from '../address.js';
import { get } from '../api.js';
import { findingsByStage, timeline } from '../charts/timeline.js';
import { fill, h } from '../dom.js';
import { bytes, duration, stageNumber } from '../format.js';
import { badge, card, errorNotice } from './basics.js';
import { offsetIn, rangeText } from './paging.js';
import { filtered, numbers, table } from './table.js';

const PAGE_SIZE = 15;
// A stage is about 1.5 KB of JSON, so a run of up to this many is quick to load whole.
const MOST_WHOLE_STAGES = 5000;
const STRETCH_STAGES = 1000;

/**
 * @param {string} label @param {(stage: Stage) => Quantiles} metric @param {(value: number) => string} format
 * @returns {import('./table.js').Column<Stage>}
 */
function medianAndMax(label, metric, format) {
  const cell = (/** @type {Stage} */ stage) => {
    const { median, max } = metric(stage);
    return max ? [h('span', 'muted', `${format(median)} / `), format(max)] : '–';
  };
  return { label, kind: 'number', rank: (stage) => metric(stage).max, cell };
}

/** @param {Stage[]} stages @param {Finding[]} findings */
function stagesTable(stages, findings) {
  const findingOf = findingsByStage(findings);
  const marks = (/** @type {Stage} */ stage) =>
    [findingOf.get(stageNumber(stage))?.severity, stage.status !== 'succeeded' && stage.status].filter(Boolean);
  const textOf = (/** @type {Stage} */ stage) => [stageNumber(stage), stage.name, ...marks(stage)].join(' ');
  const isLong = stages.length > PAGE_SIZE;
  const rows = isLong ? stages.toSorted((a, b) => b.duration_ms.max - a.duration_ms.max) : stages;
  return [
    h('p', 'muted', isLong && 'Longest task first. ', 'Pairs are the median and the maximum over successful tasks.'),
    filtered('Filter stages', rows, textOf, (shown) => table('Stages', shown, [
      { label: 'Stage', rank: (stage) => stage.stage_id,
        cell: (stage) => [stageNumber(stage), marks(stage).map((name) => [' ', badge(String(name))])] },
      { label: 'Call site', kind: 'text', cell: (stage) => h('span', 'muted', stage.name) },
      numbers('Tasks', (stage) => stage.tasks),
      medianAndMax('Task time', (stage) => stage.duration_ms, duration),
      medianAndMax('Shuffle read', (stage) => stage.shuffle_read_bytes, bytes),
      medianAndMax('Input', (stage) => stage.input_bytes, bytes),
      medianAndMax('Disk spill', (stage) => stage.disk_spill_bytes, bytes),
    ], { size: PAGE_SIZE })),
  ];
}

/** @param {Report['run']} run @param {Query} place a `stage` or an `offset` @returns {Promise<StagePage>} */
function loadStages({ id, stages }, place) {
  return get(path`v1/runs/${id}/stages`, stages > MOST_WHOLE_STAGES ? { ...place, limit: STRETCH_STAGES } : {});
}

/** @param {StagePage} page @param {(place: Query) => void} turn */
function stretchControls({ stages, offset = 0, total = 0, previous, next }, turn) {
  /** @param {string} label @param {string | null | undefined} apiLink */
  const turner = (label, apiLink) =>
    apiLink && h('button', { type: 'button', click: () => turn({ offset: offsetIn(apiLink) }) }, label);
  const wanted = h('input', {
    type: 'number', min: 0, required: true, placeholder: 'Stage', 'aria-label': 'Stage to go to',
  });
  const submit = (/** @type {Event} */ event) => {
    event.preventDefault();
    turn({ stage: wanted.valueAsNumber });
  };
  return total > stages.length && h('div', 'spread',
    h('span', {}, rangeText('Stages', offset, stages.length, total)),
    h('form', { class: 'actions small', submit },
      turner('Earlier stages', previous), turner('Later stages', next), wanted, h('button', {}, 'Go')));
}

/**
 * @param {Report} report @param {Finding | undefined} first the finding that is open at first
 * @param {(finding: Finding) => void} choose
 */
export async function stageCards(report, first, choose) {
  const inTime = h('div', 'stack snug');
  const inRows = h('div', 'stack');
  const trouble = h('div');
  let chosen = first;
  let page = await loadStages(report.run, { stage: first?.stage_id });
  let chart = draw();
  let newestTurn = 0;

  function draw() {
    const drawn = timeline(report, page.stages, choose);
    if (chosen) drawn.mark(chosen);
    fill(inTime, stretchControls(page, turn), trouble, drawn.element);
    const range = page.total && rangeText('Stages', page.offset ?? 0, page.stages.length, page.total);
    fill(inRows, range && h('p', {}, `${range}, as on the timeline.`), stagesTable(page.stages, report.findings));
    return drawn;
  }

  /** @param {Query} place */
  async function turn(place) {
    const thisTurn = ++newestTurn;
    fill(trouble);
    try {
      const loaded = await loadStages(report.run, place);
      if (thisTurn !== newestTurn) return;
      page = loaded;
      chart = draw();
    } catch (error) {
      fill(trouble, errorNotice(error));
    }
  }

  return {
    timelineCard: page.stages.length > 0 && card('Stage timeline', inTime),
    tableCard: page.stages.length > 0 && card('Stages', inRows),
    /** @param {Finding} finding */
    mark(finding) {
      chosen = finding;
      if (!page.total || page.stages.some((stage) => stage.stage_id === finding.stage_id)) chart.mark(finding);
      else turn({ stage: finding.stage_id });
    },
  };
}
