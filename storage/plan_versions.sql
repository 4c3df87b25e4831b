-- name: set_plan_version
INSERT INTO plans (name, version) VALUES (?1, ?2) ON CONFLICT (name) DO UPDATE SET version = excluded.version;

-- name: set_plan_source
UPDATE plans SET job = ?2, run = ?3 WHERE name = ?1;

-- name: save_plan_version
INSERT INTO plan_versions (name, version, reason, created_ms, counted_ms, strategy, finding, left_table, right_table,
                           needs_redeploy, hot_keys, max_partition_rows, unsalted_max_partition_rows, spec, body)
VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15)
ON CONFLICT (name, version) DO UPDATE
SET counted_ms = ?5, needs_redeploy = ?10, hot_keys = ?11, max_partition_rows = ?12, unsalted_max_partition_rows = ?13,
    spec = ?14, body = ?15;

-- name: load_plan_version
SELECT name, version, reason, created_ms, counted_ms, strategy, finding, left_table, right_table,
       needs_redeploy, hot_keys, max_partition_rows, unsalted_max_partition_rows, body,
       source_job, source_run, spec, plan
FROM sourced_plan_versions JOIN plan_bodies ON plan_bodies.id = body
WHERE name = ?1 AND version = coalesce(nullif(?2, 0), (SELECT version FROM plans WHERE name = ?1));

-- name: list_plan_versions
SELECT name, version, reason, created_ms, counted_ms, strategy, finding, left_table, right_table,
       needs_redeploy, hot_keys, max_partition_rows, unsalted_max_partition_rows, body, source_job, source_run
FROM sourced_plan_versions WHERE name = ?1 ORDER BY version DESC LIMIT ?3 OFFSET ?2;

-- name: list_current_plans
SELECT name, version, reason, created_ms, counted_ms, strategy, finding, left_table, right_table,
       needs_redeploy, hot_keys, max_partition_rows, unsalted_max_partition_rows, body, source_job, source_run
FROM current_plans ORDER BY name LIMIT ?2 OFFSET ?1;

-- ?1 and ?2 are JSON arrays of finding ids and of table names.
-- name: list_dependent_plans
SELECT name, version, reason, created_ms, counted_ms, strategy, finding, left_table, right_table,
       needs_redeploy, hot_keys, max_partition_rows, unsalted_max_partition_rows, body, source_job, source_run
FROM current_plans
WHERE finding IN (SELECT value FROM json_each(?1))
   OR left_table IN (SELECT value FROM json_each(?2))
   OR right_table IN (SELECT value FROM json_each(?2))
ORDER BY name;

-- name: delete_plan
DELETE FROM plans WHERE name = ?1;
