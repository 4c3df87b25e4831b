-- name: baseline_was_asked_since
SELECT 1 FROM asked_baselines WHERE job = ?1 AND baseline = ?2 AND asked_ms >= ?3;

-- name: baseline_note_asked
INSERT OR REPLACE INTO asked_baselines (job, baseline, asked_ms) SELECT name, ?2, ?3 FROM jobs WHERE name = ?1;

-- name: baselines_keep_last_asked
DELETE FROM asked_baselines WHERE job = ?1 AND baseline NOT IN (
    SELECT baseline FROM asked_baselines WHERE job = ?1 ORDER BY asked_ms DESC LIMIT ?2);

-- The runs stored before ?1 that nothing uses. ?2 is how many values of a label, and names of applications, count, and
-- ?3 the length of a build. A run is superseded by a later one of its application that is as fit to be a baseline.
-- name: expired_run_ids
WITH label_values AS (
    SELECT job, label,
           row_number() OVER (PARTITION BY job, substr(label, 1, instr(label, ':')) ORDER BY max(start_ms) DESC) AS place
    FROM run_labels GROUP BY label, job
), baselines AS (
    SELECT job, label AS baseline FROM label_values WHERE place <= ?2
    UNION SELECT job, baseline FROM asked_baselines
    UNION SELECT job, 'previous' FROM cures -- which go with a job's last run
), members AS (
    SELECT baseline, run FROM baselines JOIN run_labels ON label = baseline AND run_labels.job = baselines.job
    UNION ALL SELECT baseline, key FROM baselines JOIN runs USING (job) WHERE lower(baseline) = 'previous'
), graded AS (
    SELECT job, baseline, app_name, key, start_ms, iif(outcome = 0, iif(gate_mark = 0, 2, 1), 0) AS grade
    FROM members JOIN runs ON key = run
), with_successors AS (
    SELECT *, max(grade) OVER (PARTITION BY job, baseline, app_name ORDER BY start_ms DESC, key DESC
                               ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS best_later_grade
    FROM graded
), candidates AS (
    SELECT key, row_number() OVER newest_first AS place, max(start_ms) OVER newest_first - start_ms AS age_ms
    FROM with_successors WHERE grade > coalesce(best_later_grade, -1)
    WINDOW newest_first AS (PARTITION BY job, baseline, grade ORDER BY start_ms DESC, key DESC)
), planned_readings AS (
    SELECT run, id, is_finding FROM run_readings WHERE id IN (SELECT finding FROM current_plans)
    UNION ALL SELECT run, former_id, is_finding FROM run_readings
    WHERE is_finding AND former_id NOT NULL AND former_id IN (SELECT finding FROM current_plans)
), plan_sources AS (
    SELECT run, row_number() OVER (PARTITION BY readings.id, job
                                   ORDER BY is_finding DESC, start_ms DESC, run DESC) AS place
    FROM planned_readings AS readings JOIN runs ON key = run
), in_use AS (
    SELECT key FROM candidates WHERE place <= ?2 OR age_ms <= ?3
    UNION SELECT key FROM asked_baselines JOIN runs ON id = baseline
    UNION SELECT key FROM current_plans JOIN runs ON id = source_run
    UNION SELECT run FROM plan_sources WHERE place = 1
)
SELECT id FROM runs WHERE stored_ms < ?1 AND key NOT IN in_use ORDER BY stored_ms;

-- name: expire_snapshots
DELETE FROM snapshots WHERE id IN (
    SELECT id FROM snapshots AS old
    WHERE taken_ms < ?1 AND EXISTS (SELECT 1 FROM snapshots WHERE table_name = old.table_name AND version > old.version)
    ORDER BY id LIMIT ?2);

-- A superseded version holds keys of the counts that it was made from, so it goes no later than they do.
-- name: expire_plan_versions
DELETE FROM plan_versions WHERE (name, version) IN (
    SELECT name, old.version FROM plan_versions AS old JOIN plans USING (name)
    WHERE old.version != plans.version AND counted_ms < ?1 AND (created_ms < ?1 OR EXISTS (
        SELECT 1 FROM (SELECT old.left_table AS used UNION ALL SELECT old.right_table)
        WHERE used IS NOT NULL
          AND NOT EXISTS (SELECT 1 FROM snapshots WHERE table_name = used AND taken_ms <= old.created_ms)))
    LIMIT ?2);

-- A verdict names keys too.
-- name: expire_verdicts
DELETE FROM verdicts WHERE (plan_name, plan_version) NOT IN (SELECT name, version FROM plan_versions);
