// A run: its stages in time, its findings, and the chosen one in full.
import { addressOf, path, remember } from '../address.js';
import { get } from '../api.js';
import { largest } from '../charts/axes.js';
import { fill, h } from '../dom.js';
import { capitalized, count, date, duration, plural, ratio, stageNumber, words } from '../format.js';
import { badge, bullets, card, link, metered, notice, pageHeader, sentence } from '../parts/basics.js';
import { copyButton } from '../parts/code.js';
import { findingCards } from '../parts/finding.js';
import { deleteButton } from '../parts/forms.js';
import { flawBadge, labelsOf } from '../parts/runs.js';
import { stageCards } from '../parts/stages.js';
import { numbers, table } from '../parts/table.js';

/** @param {Report['run']} run */
function aqeText({ aqe }) {
  if (!aqe.enabled) return 'AQE off';
  if (!aqe.skew_join_enabled) return 'AQE on, without its skew rule';
  return aqe.split_partitions ? `AQE split ${plural(aqe.split_partitions, 'partition')}` : 'AQE on';
}

/** @param {Report['run']} run @param {RunSummary} summary */
function runHeader(run, summary) {
  return pageHeader({
    above: [link('#/jobs', 'Jobs'), ' / ', link(addressOf.job(run.job), run.job)],
    title: `Run of ${date(run.start_ms)}`,
    facts: [
      run.app_id,
      run.spark_version && `Spark ${run.spark_version}`,
      `${plural(run.stages, 'stage')} in ${duration(run.end_ms - run.start_ms)}`,
      aqeText(run),
      summary.findings > 0 && h('strong', {}, `${duration(summary.lost_ms)} lost to skew`),
      flawBadge(run),
      ...labelsOf(summary),
    ],
    actions: [
      h('a', { class: 'button', href: addressOf.comparison(run.id) }, 'Compare'),
      copyButton('Copy as Markdown', () => get(path`v1/runs/${run.id}/advice`, { format: 'markdown' })),
      deleteButton('this run', path`v1/runs/${run.id}`, '#/runs'),
    ],
  });
}

/** What the run shows as a whole, where its findings do not say it. @param {Report} report */
function verdictNotice({ run, findings }) {
  /** @param {import('../parts/basics.js').Tone} tone @param {string} headline @param {string} detail */
  const say = (tone, headline, detail) => notice(tone, h('strong', {}, headline), ' ', detail);
  const flaw = run.outcome_detail ? sentence(run.outcome_detail) : '';
  if (run.verdict === 'unknown') return say('doubtful', 'This run could not tell whether there is skew.', flaw);
  if (run.outcome !== 'whole') return say('doubtful', 'There may be more skew than this run shows.', flaw);
  if (run.verdict === 'slow_task') return say('mild', 'A slow task held this run up.', 'Its data was not the cause.');
  if (run.verdict === 'partly_judged') {
    return say('plain', 'No skew was seen,', `but ${plural(run.unjudged_stages.length, 'stage')} could not be judged.`);
  }
  const isClean = findings.every((finding) => finding.severity === 'info');
  return isClean && say('good', 'No skew to fix.', 'No stage waited on a task with far more data than the rest.');
}

/** What the plugin did to operators that are no finding of this run. @param {Report} report */
function otherCuresCard({ run, findings, cures = [] }) {
  const others = cures.filter((cure) => !findings.some((finding) => cure.findings.includes(finding.id)));
  return others.length > 0 && card(link(addressOf.job(run.job), "The plugin's other cures"),
    bullets(others.map((cure) => [badge(cure.status), ` ${capitalized(cure.title)}. ${cure.summary}`])));
}

/** @param {Finding[]} findings @param {() => Finding} chosen @param {(finding: Finding) => void} choose */
function findingsTable(findings, chosen, choose) {
  const worst = largest(findings.map((finding) => finding.total_lost_ms));
  const chooser = (/** @type {Finding} */ finding) => h('button', {
    class: 'link', 'data-finding': finding.id, 'aria-pressed': String(finding === chosen()),
    click: () => choose(finding),
  }, capitalized(finding.title));
  const repeatsOf = (/** @type {Finding} */ { occurrences }) =>
    occurrences > 1 && h('span', 'muted', ` and ${count(occurrences - 1)} more`);
  return table('Findings', findings, [
    { label: 'Severity', cell: (finding) => badge(finding.severity) },
    { label: 'Stage', cell: (finding) => [stageNumber(finding), repeatsOf(finding)] },
    { label: 'Finding', kind: 'text', cell: chooser },
    { label: 'Advice', cell: (finding) => words(finding.advice[0].strategy) },
    numbers('Ratio', (finding) => finding.ratio, ratio),
    numbers('Time lost', (finding) => finding.total_lost_ms, (ms) => metered(duration(ms), ms, worst, 'hot')),
  ], { size: 6, first: findings.indexOf(chosen()) });
}

/** @param {URLSearchParams} query @param {string} id @returns {Promise<View>} */
export async function runView(query, id) {
  /** @returns {Promise<Report>} */
  const loadReport = () => get(path`v1/runs/${id}/advice`);
  /** @type {[Report, RunSummary]} */
  const [report, summary] = await Promise.all([loadReport(), get(path`v1/runs/${id}`)]);
  const { run, findings } = report;
  const named = findings.find((finding) => finding.id === query.get('finding'))
    ?? findings.find((finding) => finding.former_ids.includes(query.get('finding') ?? ''));
  let chosen = named ?? findings[0];
  const detail = h('div', 'stack roomy');
  const stages = await stageCards(report, chosen, choose);
  const list = findings.length > 1 && findingsTable(findings, () => chosen, choose);

  /** @param {Finding} finding */
  function show(finding) {
    const reload = async () => {
      const fresh = (await loadReport()).findings.find((other) => other.id === finding.id);
      return Object.assign(finding, fresh);
    };
    fill(detail, findingCards(finding, run, reload));
  }

  /** @param {Finding} finding */
  function choose(finding) {
    if (finding !== chosen) show(finding);
    stages.mark(finding);
    chosen = finding;
    remember({ finding: finding.id });
    for (const button of document.querySelectorAll('[data-finding]')) {
      button.ariaPressed = String(button.getAttribute('data-finding') === finding.id);
    }
    detail.querySelector('h2')?.focus({ preventScroll: true });
    detail.scrollIntoView({ block: 'start' });
  }

  if (chosen) show(chosen);
  return {
    title: `${run.job}, ${date(run.start_ms)}`,
    job: run.job,
    landing: named && list ? detail : undefined,
    content: [
      runHeader(run, summary),
      verdictNotice(report),
      run.warnings.filter((text) => text !== run.outcome_detail).map((warning) => notice('doubtful', warning)),
      query.has('finding') && !named && notice('plain', 'This run does not have the finding that the link names.'),
      stages.timelineCard,
      list && card(plural(findings.length, 'finding'), list),
      detail,
      otherCuresCard(report),
      stages.tableCard,
    ],
  };
}
