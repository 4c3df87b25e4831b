-- name: cure_by_id
SELECT id, version, cure_order, record FROM cures WHERE job = ?1 AND id = ?2;

-- name: cures_by_id_or_finding
SELECT id, version, cure_order, record FROM cures WHERE job = ?1 AND (id = ?2 OR finding = ?2) ORDER BY seen_ms DESC;

-- name: cures_of_job
SELECT id, version, cure_order, record FROM cures WHERE job = ?1 ORDER BY seen_ms DESC, id LIMIT ?2 OFFSET ?3;

-- name: cures_sum
SELECT count(*), total(record ->> 'total_saved_ms') FROM cures WHERE job = ?1;

-- name: cure_orders
SELECT cure_order FROM cures WHERE job = ?1 AND is_served ORDER BY seen_ms DESC;

-- name: cure_put
INSERT INTO cures (job, id, version, finding, seen_ms, is_served, cure_order, record)
SELECT name, ?2, ?3 + 1, ?4, ?5, ?6, ?7, ?8 FROM jobs WHERE name = ?1
ON CONFLICT (job, id) DO UPDATE SET version = ?3 + 1, finding = ?4, seen_ms = ?5, is_served = ?6, cure_order = ?7,
    record = ?8
WHERE version = ?3;

-- name: cures_forget_unseen
DELETE FROM cures WHERE job = ?1 AND seen_ms < ?2 AND record ->> 'control' = 'auto';

-- name: outcome_by_cure
SELECT cure_id, record FROM run_outcomes WHERE run = (SELECT key FROM runs WHERE id = ?1) AND cure_id = ?2;

-- name: outcomes_of_run
SELECT cure_id, record FROM run_outcomes WHERE run = (SELECT key FROM runs WHERE id = ?1) ORDER BY rowid LIMIT ?2;

-- name: outcome_put
INSERT INTO run_outcomes (run, cure_id, record) SELECT key, ?2, ?3 FROM runs WHERE id = ?1
ON CONFLICT (run, cure_id) DO UPDATE SET record = ?3;

-- name: outcome_delete
DELETE FROM run_outcomes WHERE run = (SELECT key FROM runs WHERE id = ?1) AND cure_id = ?2;
