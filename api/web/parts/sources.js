// The ways in which logs get in, and how the followed folders and History Servers are doing.
import { h } from '../dom.js';
import { count, date, duration, plural } from '../format.js';
import { badge, card, disclosure, notice, section, sentence } from './basics.js';
import { codeTabs, curlExample } from './code.js';
import { pluginFlags } from './cure.js';
import { table } from './table.js';

const FOLLOW_COMMANDS = {
  'A folder': 'unskew serve --watch /var/log/spark/events',
  'A History Server': 'unskew serve --history-server http://history:18080',
};

export function waysIn() {
  return card('No runs yet',
    h('p', 'muted', 'There are three ways to get them in. Any one is enough.'),
    h('ol', 'steps',
      h('li', {}, section('Add the plugin to a job',
        h('p', {}, 'On Spark 3.5 or 4.1, the job then reports itself, and is cured from its second run.'),
        pluginFlags())),
      h('li', {}, section('Follow the logs of all your jobs',
        h('p', {}, 'Start the service with your ', h('code', {}, 'spark.eventLog.dir'), ' or your History Server.'),
        codeTabs(Object.entries(FOLLOW_COMMANDS).map(([label, command]) => ({ label, load: () => command }))))),
      h('li', {}, section('Post a log',
        h('p', {}, 'Spark writes one when ', h('code', {}, 'spark.eventLog.enabled'),
          ' is true. Drop it on this page, or post it after every run.'),
        curlExample('eventlog', 'v1/runs?job=nightly')))));
}

/** @param {Source} source */
function unreadableLogs({ errors, unreadable }) {
  const shown = unreadable > errors.length ? `, of which the latest ${count(errors.length)}` : '';
  return disclosure(`${plural(unreadable, 'log')} could not be read${shown}`, () => table('Unreadable logs', errors, [
    { label: 'Log', kind: 'text', cell: (error) => h('code', {}, error.log) },
    { label: 'Why', kind: 'text', cell: (error) => sentence(error.detail) },
    { label: 'When', cell: (error) => date(error.time_ms) },
  ], { size: 10 }));
}

/** @param {Source} source */
function sourceItem(source) {
  const { location, error, listed_ms: listed, lag_ms: lag, logs, waiting, unreadable } = source;
  const state = error ? badge('failing', 'bad') : badge(waiting || !listed ? 'reading' : 'following');
  const facts = [plural(logs, 'log'), `${count(waiting)} waiting`, `${duration(lag)} behind`];
  return h('div', 'item stack snug',
    h('div', 'facts',
      h('span', {}, state, ' ', h('code', {}, location)),
      facts.map((fact) => h('span', 'muted', fact))),
    error && notice('bad', sentence(error), listed && ` It was last listed on ${date(listed)}.`),
    unreadable > 0 && unreadableLogs(source));
}

/** @param {Source[]} sources */
export const sourcesCard = (sources) => sources.length > 0 && card('Followed logs', sources.map(sourceItem));
