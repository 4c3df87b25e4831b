-- name: plugin_run_by_id
SELECT coalesce(sequence, 0), coalesce(has_gap, 0), coalesce(plugin_runs.events, 0), held_facts IS NOT NULL
FROM runs LEFT JOIN plugin_runs ON run = key WHERE id = ?1;

-- name: plugin_run_held_facts
SELECT held_facts FROM runs JOIN plugin_runs ON run = key WHERE id = ?1;

-- name: plugin_run_put
INSERT INTO plugin_runs (run, sequence, has_gap, events, held_facts) SELECT key, ?2, ?3, ?4, ?5 FROM runs WHERE id = ?1
ON CONFLICT (run) DO UPDATE SET sequence = ?2, has_gap = ?3, events = ?4, held_facts = coalesce(?5, held_facts);

-- name: plugin_run_has_stage
SELECT 1 FROM plugin_run_stages WHERE run = (SELECT key FROM runs WHERE id = ?1) AND stage_id = ?2 AND attempt = ?3;

-- name: plugin_run_add_stage
INSERT OR IGNORE INTO plugin_run_stages (run, stage_id, attempt) SELECT key, ?2, ?3 FROM runs WHERE id = ?1;

-- name: plugin_run_forget_stages
DELETE FROM plugin_run_stages WHERE run = (SELECT key FROM runs WHERE id = ?1);

-- name: run_counting_claim
INSERT INTO run_countings (run, hot_key_table, time_ms, counted_rows) SELECT key, ?2, ?3, ?4 FROM runs WHERE id = ?1
ON CONFLICT (run, hot_key_table) DO UPDATE SET time_ms = ?3, counted_rows = ?4
WHERE time_ms <= ?3 - ?5 OR counted_rows * ?6 < ?4;
