// The cures that take no change to a job's code: its settings file, and the plugin.
import { addressOf, path } from '../address.js';
import { get } from '../api.js';
import { h } from '../dom.js';
import { storedToken } from '../token.js';
import { badge, link, section } from './basics.js';
import { codeTabs, shellWord } from './code.js';

const PLUGIN_LINES = ['3.5', '4.1'];
const PLUGIN_CAUSES = ['join', 'join_explosion', 'write'];

/** Its line of Spark, if the plugin is built for that; the newest if it is unknown. @param {string | null} [version] */
function pluginLine(version) {
  return version ? PLUGIN_LINES.find((line) => version.startsWith(`${line}.`)) : PLUGIN_LINES.at(-1);
}

/** @param {{job: string, spark_version: string | null}} [run] of the job that they are for */
export function pluginFlags(run) {
  const url = new URL('.', location.href).href.slice(0, -1);
  const settings = [
    'spark.sql.extensions=unskew.Extension', `spark.unskew.url=${url}`, 'spark.unskew.mode=cure',
    ...(run ? [`spark.unskew.job=${run.job}`] : []),
  ];
  const jar = `unskew-spark-${pluginLine(run?.spark_version)}.jar`;
  const flags = [`--jars ${jar}`, ...settings.map((setting) => `--conf ${shellWord(setting)}`)].join(' \\\n');
  return [
    codeTabs([{ label: 'spark-submit', load: () => flags }]),
    h('p', 'muted', 'The package has the jar in ', h('code', {}, '/usr/share/unskew'), ', and ',
      h('code', {}, 'make plugin'), ' builds it.',
      storedToken() && [" Give the service's token for jobs to the driver as ", h('code', {}, 'UNSKEW_TOKEN'), '.']),
  ];
}

/** @param {string} job */
export function settingsFile(job) {
  const load = () => get(path`v1/jobs/${job}/settings`);
  return [
    h('p', {}, "One file has the settings for all findings of the job's newest run. Give it to ",
      h('code', {}, 'spark-submit --properties-file'), '.'),
    codeTabs([{ label: 'skew.properties', load, fileName: 'skew.properties' }]),
  ];
}

/** @param {Finding} finding @param {Report['run']} run */
function pluginOffer({ cause, cure }, run) {
  if (cure) {
    return section(['The plugin ', badge(cure.status)],
      h('p', {}, cure.summary, ' ', link(addressOf.job(run.job), "See the job's cures")));
  }
  if (!PLUGIN_CAUSES.includes(cause)) return null;
  if (!pluginLine(run.spark_version)) {
    const lines = PLUGIN_LINES.join(' or ');
    return h('p', 'muted', `The plugin needs Spark ${lines}, and this run was on ${run.spark_version}.`);
  }
  return section('Let the plugin cure it',
    h('p', {}, 'With these flags, the next run counts its hot keys, and the run after it is cured where that is safe.'),
    pluginFlags(run));
}

/** The simplest first; none if the finding needs no cure. @param {Finding} finding @param {Report['run']} run */
export function curesWithoutCode(finding, run) {
  if (finding.severity === 'info') return finding.cure ? [pluginOffer(finding, run)] : [];
  const isInFile = finding.cause !== 'slow_task' || finding.severity !== 'low';
  const hasSettings = finding.advice
    .some((advice) => Object.keys(advice.settings).length && !advice.snippet && !advice.needs_counts);
  const settings = isInFile && hasSettings && section("Use the job's settings file", settingsFile(run.job));
  const plugin = pluginOffer(finding, run);
  return (finding.cure ? [plugin, settings] : [settings, plugin]).filter(Boolean);
}
