// A figure across a job's runs or a table's snapshots, which stand at equal distances.
import { svg } from '../dom.js';
import { amount, date, shortDate } from '../format.js';
import { bottomAxis, chart, column, label, largest, linear, plotArea, strip, valueAxis } from './axes.js';

const CHARACTER_PIXELS = 8; // with room between two labels

/**
 * A value that was not measured is null. A point is unsure if its run is not whole.
 * @typedef {{ms: number, value: number | null, href: string, isHot: boolean, isUnsure?: boolean}} Point
 */

/** Times under the axis, as many as fit, and none twice. @param {Point[]} points @param {number} room in pixels */
function timeStops(points, room) {
  const span = points[points.length - 1].ms - points[0].ms;
  const labelPixels = CHARACTER_PIXELS * largest(points.map((point) => shortDate(point.ms, span).length));
  const stride = Math.ceil((points.length * labelPixels) / room) || 1;
  return points
    .map((point, index) => ({ index, text: shortDate(point.ms, span) }))
    .filter(({ index }) => index % stride === 0)
    .filter((stop, index, stops) => stop.text !== stops[index - 1]?.text);
}

/**
 * @param {Point[]} points oldest first
 * @param {{title: string, across: string, unit: Unit, shape: 'columns' | 'line', height?: number}} options
 */
export function seriesChart(points, { title, across, unit, shape, height = 190 }) {
  return chart(`${title}, by ${across.toLowerCase()}`, height, (width) => {
    const area = plotArea(width, height);
    const step = (area.right - area.left) / points.length;
    const x = (/** @type {number} */ index) => area.left + (index + 0.5) * step;
    const { y, marks } = valueAxis(area, title, largest(points.map((point) => point.value ?? 0)), unit);
    const known = points.flatMap(({ value, ...rest }, index) => (value === null ? [] : [{ ...rest, value, index }]));
    const barWidth = Math.min(44, step * 0.75);
    const line = svg('polyline', { class: 'line', points: known.map((p) => `${x(p.index)},${y(p.value)}`).join(' ') });
    const shapes = known.map(({ ms, value, href, isHot, index }) => {
      const series = isHot ? 'hot' : 'calm';
      const tip = `${amount(value, unit)}\n${date(ms)}`;
      // The table below the chart has the same links, for the keyboard.
      return svg('a', { href, tabindex: -1, 'aria-label': tip },
        shape === 'line' || !value
          ? svg('circle', { class: series, cx: x(index), cy: y(value), r: Math.max(1.5, Math.min(4, step / 2.5)) })
          : column(area, x(index) - barWidth / 2, barWidth, y(value), series),
        strip(area, x(index) - step / 2, step, tip));
    });
    const doubts = points.map(({ ms, href, isUnsure }, index) => isUnsure && svg('a', { href, tabindex: -1 },
      label(x(index), area.top - 3, '?', 'middle callout'),
      strip(area, x(index) - step / 2, step, `Not a whole run\n${date(ms)}`)));
    const stops = timeStops(points, area.right - area.left);
    return [
      marks,
      shape === 'line' && line,
      doubts,
      shapes,
      bottomAxis(area, across, stops.map(({ index, text }) => [x(index), text])),
    ];
  });
}

/**
 * The last runs' losses, for a row of a table. A run that could not tell leaves a gap, unless it shows a loss.
 * @param {number[]} values in milliseconds, oldest first
 * @param {boolean[]} whole
 */
export function sparkline(values, whole) {
  const height = linear(0, largest(values), 1.5, 24);
  const known = values.map((value, index) => whole[index] || value > 0);
  const texts = values.map((value, index) => (known[index] ? amount(value, 'ms') : 'unknown'));
  const description = `Time lost by the last runs: ${texts.join(', ')}`;
  return svg('svg', { class: 'sparkline', width: 100, height: 24, role: 'img', 'aria-label': description },
    values.map((value, index) => known[index] && svg('rect', {
      class: value ? 'hot' : 'calm', x: index * 5, width: 3.5, y: 24 - height(value), height: height(value),
      'data-tip': texts[index],
    })));
}
