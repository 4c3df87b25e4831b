// What to do about a finding, and what not to bother with.
import { h } from '../dom.js';
import { duration, words } from '../format.js';
import { badge, bullets, disclosure, section, terms } from './basics.js';
import { codeTabs } from './code.js';

/** @typedef {((strategy: string) => void) | undefined} StartPlan absent where no plan cures the finding */

/** @param {Advice} advice */
function listingsOf({ settings, startup_settings: atStartup, snippet, sql_hint: hint }) {
  const entries = Object.entries(settings);
  const flags = entries.map(([name, value]) => `--conf ${name}=${value}`).join(' \\\n');
  const calls = entries.map(([name, value]) => `spark.conf.set(${JSON.stringify(name)}, ${JSON.stringify(value)})`);
  const texts = {
    PySpark: snippet,
    SQL: hint,
    'spark-submit': flags,
    'spark.conf': atStartup.length ? '' : calls.join('\n'),
  };
  return Object.entries(texts).flatMap(([label, text]) => (text ? [{ label, load: () => text }] : []));
}

/** @param {Advice} advice @param {StartPlan} startPlan */
function adviceBody(advice, startPlan) {
  const listings = listingsOf(advice);
  const atStartup = advice.startup_settings.join(', ');
  return h('div', 'stack snug',
    h('p', {}, advice.why),
    listings.length > 0 && codeTabs(listings),
    atStartup && h('p', {}, h('code', {}, atStartup), ' works only when set at start-up.'),
    advice.needs_counts && startPlan && h('div', {},
      h('button', { click: () => startPlan(advice.strategy) }, 'Get the code from key counts')),
    advice.strategy !== 'none' && terms([['Cost', advice.cost], ['Wrong if', advice.wrong_if]]));
}

/** @param {Finding} finding @param {Advice} advice */
function forecast(finding, { expected_task_ms: expected, strategy }) {
  if (expected === null) return false;
  const isKnown = strategy !== 'none' && finding.task.state === 'succeeded' && expected < finding.task_ms;
  return isKnown && h('span', 'muted', `longest task ${duration(finding.task_ms)} → about ${duration(expected)}`);
}

/** A broadcast can be had by a hint or by a setting. @param {Advice} advice */
function nameOf({ strategy, snippet }) {
  if (strategy === 'none') return 'Nothing to do';
  return strategy === 'broadcast' && !snippet ? 'Broadcast, by a setting' : words(strategy);
}

/** @param {Finding} finding @param {string} title @param {StartPlan} startPlan */
export function adviceSection(finding, title, startPlan) {
  const [best, ...others] = finding.advice;
  const heading = (/** @type {Advice} */ advice) => [
    h('strong', {}, nameOf(advice)),
    advice === best && others.length > 0 && badge('best', 'good'),
    forecast(finding, advice),
  ];
  const deadEnds = finding.will_not_help.map(({ remedy, why }) => [h('strong', {}, remedy), '. ', why]);
  return section(title,
    h('div', 'best-advice stack snug', h('div', 'actions', heading(best)), adviceBody(best, startPlan)),
    others.map((advice) => disclosure(heading(advice), () => adviceBody(advice, startPlan))),
    deadEnds.length > 0 && disclosure('What will not help', () => h('div', {}, bullets(deadEnds))));
}
