// Event logs for the page: the fixtures as they are, and some made from them.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';

import { ROOT } from './harness.js';

const DAY_MS = 86400000;
const TIME_FIELD = /("(?:Timestamp|time|(?:Launch|Finish|Submission|Completion) Time)":)(\d{13})/g;

export const labFile = (name, file = 'eventlog.zstd') => join(ROOT, 'tests/fixtures/lab', name, file);

export const labLog = (name) => execFileSync('zstd', ['-dc', labFile(name)], { encoding: 'utf8', maxBuffer: 1 << 28 });

/** A fixture's bytes, by its path without `.zstd`. */
export const fixture = (path) => readFileSync(join(ROOT, 'tests/fixtures', `${path}.zstd`));

export const lab = (name) => readFileSync(labFile(name));

export const labCounts = (name) => readFileSync(labFile(name, 'key_counts.csv'), 'utf8');

export const csv = (rows) =>
  rows.map((row) => row.map((cell) => `"${String(cell).replaceAll('"', '""')}"`).join()).join('\n');

/** Samples of the lab's payments and merchants, with its hot key. */
export function labSamples(payments = 4000) {
  const left = Array.from({ length: payments }, (_, id) => [id, id % 2 ? 17 : 100 + (id % 500)]);
  const right = [17, 17, ...Array.from({ length: 500 }, (_, index) => 100 + index)].map((key, id) => [id, key]);
  return { left: csv([['id', 'merchant_id'], ...left]), right: csv([['id', 'merchant_id'], ...right]) };
}

/** The first half of a log's lines. */
export const cutOff = (log) => log.slice(0, log.indexOf('\n', log.length / 2) + 1);

/** A log as Databricks leaves it: parts with their numbers, the older ones gzipped, and no end. */
export function databricksParts(name) {
  const lines = labLog(name).trimEnd().split('\n').slice(1, -1);
  const size = Math.ceil(lines.length / 3);
  const [first, second, last] = [0, 1, 2].map((number) => {
    const head = { Event: 'DBCEventLoggingListenerMetadata', 'Spark Version': '3.5.0', 'Rollover Number': number };
    const part = lines.slice(number * size, (number + 1) * size);
    return `${[JSON.stringify({ ...head, 'SparkContext Id': 7 }), ...part].join('\n')}\n`;
  });
  return {
    eventlog: last, 'eventlog-2027-01-02--11-00.gz': gzipSync(second), 'eventlog-2027-01-02--10-00.gz': gzipSync(first),
  };
}

/** Has a made-up job with the plugin run on these days, against the service at `url`. */
export function runWithPlugin(url, days, joins = 1) {
  const env = { ...process.env, PYTHONPATH: join(ROOT, 'tests/support') };
  execFileSync('python3', [join(ROOT, 'tests/browser/plugin_job.py'), url, joins, ...days].map(String), { env });
}

/** Gives the log of a small, skewed job's run on any night. For histories longer than the lab's. */
export function madeUpNights() {
  const log = execFileSync('zstd', ['-dc'], { input: fixture('cases/gate/low'), encoding: 'utf8' });
  return (night) => log.replace(TIME_FIELD, (_, field, ms) => field + (Number(ms) + night * DAY_MS));
}

const inJson = (text) => JSON.stringify(text).slice(1, -1);

/** join_aqe_off with other names, and a key that is a string. */
export function renamedJoin({ job, column, callSite }) {
  return labLog('join_aqe_off')
    .replaceAll('payments-nightly', () => inJson(job))
    .replaceAll('save at ', () => `${inJson(callSite)} at `)
    .replaceAll(/(merchant_id#\d+)L/g, '$1')
    .replaceAll('merchant_id:bigint', 'merchant_id:string')
    .replaceAll('merchant_id', () => inJson(column));
}

function taskEnd(stage, index, launch, { ms, rows }) {
  return {
    Event: 'SparkListenerTaskEnd', 'Stage ID': stage, 'Stage Attempt ID': 0, 'Task End Reason': { Reason: 'Success' },
    'Task Info': {
      'Task ID': stage * 100000 + index, Index: index, Attempt: 0, 'Partition ID': index, 'Launch Time': launch,
      'Executor ID': String(index % 5), Host: `worker-${index % 5}`, 'Finish Time': launch + ms,
    },
    'Task Metrics': {
      'Executor Run Time': ms, 'Executor CPU Time': ms * 900000,
      'Shuffle Read Metrics': { 'Local Bytes Read': rows * 60, 'Total Records Read': rows },
    },
  };
}

/** One stage in 97 is skewed, each at a call site of its own. Every 485th has 2,000 tasks. */
function stageEvents(id, start) {
  const isSkewed = id % 97 === 0;
  const tasks = Array.from({ length: id % 485 === 0 ? 2000 : 6 }, (_, index) => {
    const size = (4 + ((id * 7) % 11) + (index % 3)) * (isSkewed && index === 3 ? 8 + (id % 53) : 1);
    return { ms: size * 400, rows: size * 50000 };
  });
  const end = start + Math.max(...tasks.map((task) => task.ms));
  const info = {
    'Stage ID': id, 'Stage Attempt ID': 0, 'Stage Name': `groupByKey at step_${id}.py:12`,
    'Number of Tasks': tasks.length, 'Submission Time': start,
  };
  const events = [
    { Event: 'SparkListenerStageSubmitted', 'Stage Info': info },
    ...tasks.map((task, index) => taskEnd(id, index, start, task)),
    { Event: 'SparkListenerStageCompleted', 'Stage Info': { ...info, 'Completion Time': end } },
  ];
  return { events, end };
}

/** join_aqe_off, whose five stages are followed by others up to `stageCount`. */
export function longRun(stageCount) {
  const lines = labLog('join_aqe_off').trimEnd().split('\n');
  const last = JSON.parse(lines.pop());
  let now = last.Timestamp;
  for (let id = 5; id < stageCount; id++) {
    const { events, end } = stageEvents(id, now);
    lines.push(...events.map((event) => JSON.stringify(event)));
    now = end + 100;
  }
  return `${lines.join('\n')}\n${JSON.stringify({ ...last, Timestamp: now })}\n`;
}
