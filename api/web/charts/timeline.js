// A run's stages in time. A few stages get a row each. Many become a skyline of their longest tasks, with one bar
// for every few pixels, into which the user zooms until there are rows.
import { fill, h, svg } from '../dom.js';
import { count, duration, plural, stageNumber } from '../format.js';
import {
  bottomAxis, chart, column, label, largest, legend, linear, plotArea, strip, ticks, valueAxis,
} from './axes.js';

const MOST_ROWS = 24;
const ROW_HEIGHT = 24;
const SKYLINE_HEIGHT = 240;
const DIGIT_PIXELS = 8;
const SLOT_PIXELS = 4;
const LEAST_DRAG_PIXELS = 6;
const SERIES_BY_WEIGHT = ['faint', 'warm', 'hot'];

/**
 * Times are since the run started.
 * @typedef {{stage: Stage, finding?: Finding, start: number, end: number, longest: number, weight: number}} Span
 * @typedef {{from: number, to: number}} Range
 * @typedef {{origin: number, chosen?: Finding, choose: (finding: Finding) => void}} Context
 */

/** @param {Stage} stage */
function hasLongTask({ duration_ms: { max, median } }) {
  return max >= 5 * median && max - median >= 1000;
}

/** The worst finding of each stage that has one, by its number. @param {Finding[]} findings worst first */
export function findingsByStage(findings) {
  return new Map(findings.toReversed().flatMap((finding) => [...finding.stages, stageNumber(finding)]
    .map((number) => /** @type {const} */ ([String(number), finding]))));
}

/** A finding's task is that of its worst stage. @param {Finding | undefined} finding @param {Stage} stage */
const isWorstStage = (finding, stage) => finding !== undefined && stageNumber(finding) === stageNumber(stage);

/** @param {Report} report @param {Stage[]} stages @returns {Span[]} */
function spansOf({ run, findings }, stages) {
  const worstOfStage = findingsByStage(findings);
  const spans = stages.filter((stage) => stage.submitted_ms).map((stage) => {
    const finding = worstOfStage.get(stageNumber(stage));
    const start = Math.max(0, stage.submitted_ms - run.start_ms);
    const end = Math.max(start, (stage.completed_ms ?? run.end_ms) - run.start_ms);
    const longest = Math.max(stage.duration_ms.max, (isWorstStage(finding, stage) && finding?.task_ms) || 0);
    const weight = finding && finding.severity !== 'info' ? 2 : hasLongTask(stage) ? 1 : 0;
    return { stage, finding, start, end, longest, weight };
  });
  return spans.sort((a, b) => a.start - b.start);
}

/** @param {Span} span */
function tipOf({ stage, finding, start, end, longest }) {
  return [
    `Stage ${stageNumber(stage)}: ${finding?.title ?? stage.name ?? stage.status}`,
    `${plural(stage.tasks, 'task')} in ${duration(end - start)}`,
    `Longest ${duration(longest)}, median ${duration(stage.duration_ms.median)}`,
  ].join('\n');
}

/** Makes a click open the finding. @param {Finding | undefined} finding @param {Context['choose']} choose */
const choosing = (finding, choose) => (finding ? { class: 'chooses', click: () => choose(finding) } : {});

/** @param {import('./axes.js').Area} area @param {Range} range */
function timeAxis(area, { from, to }) {
  const x = linear(from, to, area.left, area.right);
  const times = ticks(from, to, 'ms', Math.max(3, Math.floor((area.right - area.left) / 90)));
  const isFine = times.length > 1 && new Set(times.map(duration)).size < times.length;
  const decimals = to - from < 1000 ? 3 : 1;
  const textOf = (/** @type {number} */ ms) => (isFine ? `${(ms / 1000).toFixed(decimals)} s` : duration(ms));
  return { x, times, marks: bottomAxis(area, 'Time since the run started', times.map((ms) => [x(ms), textOf(ms)])) };
}

/** @param {Span[]} spans @param {Range} range @param {Context} context */
function rowChart(spans, range, { origin, chosen, choose }) {
  const height = spans.length * ROW_HEIGHT + 46;
  return chart('Stages in time', height, (width) => {
    const isWide = width > 640;
    const digits = largest(spans.map(({ stage }) => stageNumber(stage).length));
    const area = { left: 56 + digits * DIGIT_PIXELS, right: width - (isWide ? 205 : 16), top: 2, bottom: height - 40 };
    const { x, times, marks } = timeAxis(area, range);
    /** @param {number} start @param {number} end @param {number} y @param {string} series */
    const bar = (start, end, y, series) => {
      const [left, right] = [x(Math.max(start, range.from)), x(Math.min(end, range.to))];
      const size = { x: left, width: Math.max(3, right - left), y: y + 5, height: ROW_HEIGHT - 10 };
      return right >= left && svg('rect', { class: series, rx: 2, ...size });
    };
    const rows = spans.map((span, index) => {
      const { stage, finding, start, end, longest, weight } = span;
      const y = area.top + index * ROW_HEIGHT;
      const launchMs = isWorstStage(finding, stage) && finding?.task.launch_ms;
      const launch = launchMs ? launchMs - origin : start;
      const hotMs = isWorstStage(finding, stage) ? finding?.task_ms ?? 0 : longest;
      const text = weight === 2 ? 'callout' : '';
      const tasks = `longest ${duration(longest)}, median ${duration(stage.duration_ms.median)}`;
      return svg('g', { 'data-tip': tipOf(span), ...choosing(finding, choose) },
        svg('rect', { class: finding && finding === chosen ? 'strip chosen' : 'strip', y, width, height: ROW_HEIGHT }),
        label(4, y + 16, `Stage ${stageNumber(stage)}`, text),
        bar(start, end, y, weight === 1 ? 'warm' : 'faint'),
        weight === 2 && bar(launch, launch + hotMs, y, 'hot'),
        isWide && label(width - 4, y + 16, stage.status === 'succeeded' ? tasks : stage.status, `end ${text}`));
    });
    const grid = times.map((ms) => svg('line', { class: 'grid', x1: x(ms), x2: x(ms), y1: area.top, y2: area.bottom }));
    return [grid, rows, marks];
  });
}

/**
 * The stage that stands for each slot: the weightiest there, then the one with the longest task.
 * @param {Span[]} spans @param {Range} range @param {number} slotCount
 */
function skylineOf(spans, range, slotCount) {
  const place = linear(range.from, range.to, 0, slotCount);
  const slotAt = (/** @type {number} */ ms) => Math.max(0, Math.min(slotCount - 1, Math.floor(place(ms))));
  /** @type {(Span | undefined)[]} */
  const slots = Array.from({ length: slotCount });
  for (const span of spans.toSorted((a, b) => a.weight - b.weight || a.longest - b.longest)) {
    slots.fill(span, slotAt(span.start), slotAt(span.end) + 1);
  }
  return slots;
}

/**
 * Lets the user drag across the plot.
 * @param {import('./axes.js').Area} area @param {Child} bars @param {(from: number, to: number) => void} onDragged
 */
function draggable(area, bars, onDragged) {
  const band = svg('rect', { class: 'band', y: area.top, height: area.bottom - area.top });
  const backdrop = svg('rect', { class: 'backdrop', width: area.right, height: area.bottom });
  const group = svg('g', 'draggable', backdrop, bars, band);
  group.addEventListener('pointerdown', (down) => {
    const offset = backdrop.getBoundingClientRect().left;
    const ends = (/** @type {PointerEvent} */ event) => [down, event]
      .map(({ clientX }) => Math.max(area.left, Math.min(area.right, clientX - offset)))
      .sort((a, b) => a - b);
    const dragging = new AbortController();
    addEventListener('pointermove', (event) => {
      const [left, right] = ends(event);
      band.x.baseVal.value = left;
      band.width.baseVal.value = right - left;
    }, dragging);
    addEventListener('pointercancel', () => dragging.abort(), dragging);
    addEventListener('pointerup', (event) => {
      dragging.abort();
      band.width.baseVal.value = 0;
      const [left, right] = ends(event);
      if (right - left >= LEAST_DRAG_PIXELS) onDragged(left, right);
    }, dragging);
  });
  return group;
}

/** @param {Span[]} spans @param {Range} range @param {Context} context @param {(range: Range) => void} zoom */
function skylineChart(spans, range, { chosen, choose }, zoom) {
  return chart(`The longest task of each of ${plural(spans.length, 'stage')}`, SKYLINE_HEIGHT, (width) => {
    const area = plotArea(width, SKYLINE_HEIGHT);
    const { x, marks } = timeAxis(area, range);
    const { y, marks: grid } = valueAxis(area, 'Longest task', largest(spans.map((span) => span.longest)), 'ms');
    const slots = skylineOf(spans, range, Math.floor((area.right - area.left) / SLOT_PIXELS));
    const slotWidth = (area.right - area.left) / slots.length;
    const bars = slots.map((span, index) => {
      if (!span) return null;
      const left = area.left + index * slotWidth;
      const gap = slots[index + 1] === span ? 0 : 1;
      return svg('g', choosing(span.finding, choose),
        column(area, left, slotWidth - gap, y(span.longest), `crisp ${SERIES_BY_WEIGHT[span.weight]}`),
        strip(area, left, slotWidth, tipOf(span)));
    });
    const marked = chosen && spans.find((span) => isWorstStage(chosen, span.stage));
    const middle = marked ? x((Math.max(marked.start, range.from) + Math.min(marked.end, range.to)) / 2) : 0;
    const time = linear(area.left, area.right, range.from, range.to);
    return [
      grid,
      draggable(area, bars, (left, right) => zoom({ from: time(left), to: time(right) })),
      marked && [
        svg('line', { class: 'pointer', x1: middle, x2: middle, y1: 18, y2: y(marked.longest) }),
        label(Math.max(125, Math.min(width - 36, middle)), 12, `Stage ${stageNumber(marked.stage)}`, 'middle callout'),
      ],
      marks,
    ];
  });
}

/** The stretch of time in which a stage and its nearest neighbours ran. @param {Span[]} spans @param {number} index */
function rangeAround(spans, index) {
  const near = spans.slice(Math.max(0, index - 5), index + 6);
  return { from: near[0].start, to: largest(near.map((span) => span.end)) };
}

/** @param {Report} report @param {Stage[]} stages @param {(finding: Finding) => void} choose */
export function timeline(report, stages, choose) {
  const spans = spansOf(report, stages);
  const first = stages.length < report.run.stages ? spans[0]?.start ?? 0 : 0;
  const whole = { from: first, to: Math.max(first + 1, largest(spans.map((span) => span.end))) };
  /** @type {Context} */
  const context = { origin: report.run.start_ms, choose };
  const picture = h('div');
  const status = h('span', { class: 'muted', 'aria-live': 'polite' });
  const chosenIndex = () => spans.findIndex((span) => isWorstStage(context.chosen, span.stage));
  let range = whole;

  /** @param {Range} wanted */
  function zoom(wanted) {
    const length = Math.min(whole.to - whole.from, Math.max(10, wanted.to - wanted.from));
    const from = Math.max(whole.from, Math.min(wanted.from, whole.to - length));
    range = { from, to: from + length };
    const seen = spans.filter((span) => span.end >= range.from && span.start <= range.to);
    const hasRows = seen.length <= MOST_ROWS;
    fill(picture, hasRows ? rowChart(seen, range, context) : skylineChart(seen, range, context, zoom));
    status.textContent = `${count(seen.length)} of ${plural(spans.length, 'stage')}${hasRows ? '' : '. Drag to zoom.'}`;
  }

  /** A button that moves each end of the range by a part of its length. @param {string} text @param {number[]} by */
  function mover(text, ...by) {
    const click = () => {
      const length = range.to - range.from;
      zoom({ from: range.from + by[0] * length, to: range.to + by[1] * length });
    };
    return h('button', { click }, text);
  }

  const toChosen = () => chosenIndex() >= 0 && zoom(rangeAround(spans, chosenIndex()));
  const controls = spans.length > MOST_ROWS && h('div', 'spread', status, h('div', 'actions small',
    mover('Earlier', -0.5, -0.5), mover('Later', 0.5, 0.5), mover('Zoom in', 1 / 3, -1 / 3), mover('Zoom out', -1, 1),
    report.findings.length > 0 && h('button', { click: toChosen }, 'Zoom to the finding'),
    h('button', { click: () => zoom(whole) }, 'Show all')));
  /** @type {[string, string][]} */
  const entries = [['faint', 'Stage'], ['warm', 'Has a task over 5× its median'], ['hot', "A finding's straggler"]];
  const used = entries.filter((_, weight) => !weight || spans.some((span) => span.weight === weight));
  zoom(whole);
  return {
    element: h('div', 'stack snug', controls, picture, legend(used)),
    /** @param {Finding} finding */
    mark(finding) {
      context.chosen = finding;
      zoom(range);
    },
  };
}
