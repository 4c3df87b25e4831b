-- name: run_by_id
SELECT * FROM runs WHERE id = ?1;

-- The four lists take the same values: job, label, the start and key to stay before, limit and offset.
-- Each skips along an index, and reads only the rows of its page.

-- name: runs_newest
SELECT * FROM runs WHERE key IN (
    SELECT key FROM runs WHERE (start_ms, key) < (?3, ?4) ORDER BY start_ms DESC, key DESC LIMIT ?5 OFFSET ?6)
ORDER BY +start_ms DESC, key DESC;

-- name: runs_of_job
SELECT * FROM runs WHERE key IN (
    SELECT key FROM runs WHERE job = ?1 AND (start_ms, key) < (?3, ?4)
    ORDER BY start_ms DESC, key DESC LIMIT ?5 OFFSET ?6)
ORDER BY +start_ms DESC, key DESC;

-- name: runs_with_label
SELECT * FROM runs WHERE key IN (
    SELECT run FROM run_labels WHERE label = ?2 AND (start_ms, run) < (?3, ?4)
    ORDER BY start_ms DESC, run DESC LIMIT ?5 OFFSET ?6)
ORDER BY +start_ms DESC, key DESC;

-- name: runs_of_job_with_label
SELECT * FROM runs WHERE key IN (
    SELECT run FROM run_labels INDEXED BY run_labels_by_job WHERE label = ?2 AND job = ?1 AND (start_ms, run) < (?3, ?4)
    ORDER BY start_ms DESC, run DESC LIMIT ?5 OFFSET ?6)
ORDER BY +start_ms DESC, key DESC;

-- The runs that another can be held against. The values: job, label, the start and key to stay before, limit, the
-- application's name, and whether only whole and only unmarked runs will do. A name is looked for among the last
-- 5,000 only: one that holds a date is in none of them, and the search would grow with the job's age.

-- name: baselines
SELECT * FROM runs INDEXED BY runs_by_job
WHERE job = ?1 AND (start_ms, key) < (?3, ?4)
  AND (NOT ?7 OR outcome = 0) AND (?6 IS NULL OR app_name = ?6) AND (NOT ?8 OR gate_mark = 0)
  AND start_ms >= iif(?6 IS NULL, 0, coalesce((
      SELECT start_ms FROM runs WHERE job = ?1 AND start_ms <= ?3 ORDER BY start_ms DESC LIMIT 1 OFFSET 5000), 0))
ORDER BY start_ms DESC, key DESC LIMIT ?5;

-- name: baselines_with_label
SELECT runs.* FROM run_labels AS labels INDEXED BY run_labels_by_job CROSS JOIN runs ON runs.key = labels.run
WHERE label = ?2 AND labels.job = ?1 AND (labels.start_ms, run) < (?3, ?4)
  AND (NOT ?7 OR outcome = 0) AND (?6 IS NULL OR app_name = ?6) AND (NOT ?8 OR gate_mark = 0)
  AND labels.start_ms >= iif(?6 IS NULL, 0, coalesce((
      SELECT start_ms FROM run_labels INDEXED BY run_labels_by_job WHERE label = ?2 AND job = ?1 AND start_ms <= ?3
      ORDER BY start_ms DESC LIMIT 1 OFFSET 5000), 0))
ORDER BY labels.start_ms DESC, run DESC LIMIT ?5;

-- name: runs_count
SELECT CASE
    WHEN ?2 IS NULL AND ?1 IS NULL THEN (SELECT coalesce(sum(runs), 0) FROM jobs)
    WHEN ?2 IS NULL THEN (SELECT coalesce(sum(runs), 0) FROM jobs WHERE name = ?1)
    WHEN ?1 IS NULL THEN (SELECT count(*) FROM run_labels WHERE label = ?2)
    ELSE (SELECT count(*) FROM run_labels WHERE label = ?2 AND job = ?1) END;

-- name: runs_of_other_rules
SELECT * FROM runs WHERE rules != ?1 AND key < ?2 ORDER BY key DESC LIMIT ?3;

-- name: run_with_operator
SELECT runs.* FROM run_readings AS readings CROSS JOIN runs ON runs.key = readings.run
WHERE readings.id = ?1 AND (?2 IS NULL OR runs.job = ?2)
ORDER BY is_finding DESC, readings.start_ms DESC, readings.run DESC LIMIT 1;

-- name: run_with_former_id
SELECT runs.* FROM run_readings AS readings CROSS JOIN runs ON runs.key = readings.run
WHERE readings.former_id = ?1 AND is_finding AND (?2 IS NULL OR runs.job = ?2)
ORDER BY readings.start_ms DESC, readings.run DESC LIMIT 1;

-- An operator that ran evenly is no rival to a finding.
-- name: run_rival
SELECT runs.* FROM (
    SELECT run FROM run_readings
    WHERE id = ?1 AND is_finding >= coalesce((SELECT is_finding FROM run_readings WHERE run = ?2 AND id = ?1), 1)
    UNION ALL SELECT run FROM run_readings WHERE former_id = ?1 AND is_finding
) CROSS JOIN runs ON runs.key = run WHERE runs.job != ?3 LIMIT 1;

-- name: run_has_label
SELECT 1 FROM run_labels WHERE run = ?1 AND label = ?2;

-- Without rules (?20) the stored ones stay.
-- name: run_put
INSERT INTO runs (id, job, app_id, app_name, spark_version, labels, start_ms, end_ms, stored_ms, events, stages,
                  input_rows, complete, outcome, findings, lost_ms, severity, max_ratio, headline, rules,
                  unjudged_stages, slow_tasks, slow_lost_ms, slow_severity)
VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15, ?16, ?17, ?18, ?19, coalesce(?20, ''),
        ?21, ?22, ?23, ?24)
ON CONFLICT (id) DO UPDATE SET
    job = ?2, app_id = ?3, app_name = ?4, spark_version = ?5, labels = json_patch(labels, ?6), start_ms = ?7,
    end_ms = ?8, stored_ms = ?9, events = ?10, stages = ?11, input_rows = ?12, complete = ?13, outcome = ?14,
    findings = ?15, lost_ms = ?16, severity = ?17, max_ratio = ?18, headline = ?19, rules = coalesce(?20, rules),
    unjudged_stages = ?21, slow_tasks = ?22, slow_lost_ms = ?23, slow_severity = ?24
RETURNING key;

-- name: run_mark
UPDATE runs SET gate_mark = ?2 WHERE id = ?1 AND gate_mark != ?2;

-- name: run_delete
DELETE FROM runs WHERE key = ?1;

-- name: run_labels_clear
DELETE FROM run_labels WHERE run = ?1;

-- name: run_labels_index
INSERT INTO run_labels (run, label, job, start_ms)
SELECT runs.key, label.key || ':' || label.value, job, start_ms FROM runs, json_each(runs.labels) AS label
WHERE runs.key = ?1;

-- name: run_facts_get
SELECT facts FROM run_facts WHERE run = ?1;

-- name: run_facts_put
INSERT OR REPLACE INTO run_facts (run, facts) VALUES (?1, ?2);

-- name: run_readings_clear
DELETE FROM run_readings WHERE run = ?1;

-- name: run_reading_add
INSERT INTO run_readings (run, start_ms, id, title, is_finding, finished, cause, severity, stage_id, attempt, ratio,
                          unit, hot, total, hot_bytes, total_bytes, task_ms, typical_task_ms, lost_ms,
                          query, is_unjudged, typical, histogram, former_id, other_former_id)
VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15, ?16, ?17, ?18, ?19, ?20, ?21, ?22, ?23,
        ?24, ?25);

-- name: run_findings
SELECT * FROM run_readings WHERE run = ?1 AND is_finding = 1 ORDER BY id;

-- name: run_even_readings
SELECT * FROM run_readings WHERE run = ?1 AND is_finding = 0;

-- name: run_queries_clear
DELETE FROM run_queries WHERE run = ?1;

-- name: run_query_add
INSERT INTO run_queries (run, query) VALUES (?1, ?2);

-- name: run_queries_get
SELECT query FROM run_queries WHERE run = ?1 ORDER BY query;

-- name: job_adjust
INSERT INTO jobs (name, runs, total_lost_ms) VALUES (?1, ?2, ?3)
ON CONFLICT (name) DO UPDATE SET runs = runs + ?2, total_lost_ms = total_lost_ms + ?3;

-- name: job_delete_if_empty
DELETE FROM jobs WHERE name = ?1 AND runs = 0;

-- name: job_set_newest
UPDATE jobs SET lost_ms = ?2, newest_start_ms = ?3 WHERE name = ?1;

-- name: job_recent_runs
SELECT lost_ms, outcome, start_ms FROM runs WHERE job = ?1 ORDER BY start_ms DESC, key DESC LIMIT ?2;

-- name: job_newest_whole_run
SELECT * FROM runs INDEXED BY whole_runs_by_job WHERE job = ?1 AND outcome = 0 ORDER BY start_ms DESC, key DESC LIMIT 1;

-- name: job_by_name
SELECT * FROM jobs WHERE name = ?1;

-- name: jobs_by_lost
SELECT * FROM jobs ORDER BY lost_ms DESC, total_lost_ms DESC, name LIMIT ?1 OFFSET ?2;

-- name: jobs_by_total_lost
SELECT * FROM jobs ORDER BY total_lost_ms DESC, name LIMIT ?1 OFFSET ?2;

-- name: jobs_by_newest
SELECT * FROM jobs ORDER BY newest_start_ms DESC, name LIMIT ?1 OFFSET ?2;

-- name: jobs_by_name
SELECT * FROM jobs ORDER BY name LIMIT ?1 OFFSET ?2;

-- name: jobs_count
SELECT coalesce(sum(runs), 0), count(*) FROM jobs;
