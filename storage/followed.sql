-- name: followed_source_get
SELECT id, since_ms FROM followed_sources WHERE location = ?1;

-- name: followed_source_add
INSERT INTO followed_sources (location, since_ms) VALUES (?1, ?2) ON CONFLICT DO NOTHING;

-- name: followed_logs_get
SELECT name, iif(error IS NULL OR reader = ?2, stamp, NULL), partial_run, error, error_ms
FROM followed_logs WHERE source = ?1;

-- name: followed_log_put
INSERT OR REPLACE INTO followed_logs (source, name, stamp, partial_run, error, error_ms, reader)
VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7);

-- name: followed_log_delete
DELETE FROM followed_logs WHERE source = ?1 AND name = ?2;
