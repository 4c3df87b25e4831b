-- name: add_snapshot
INSERT INTO snapshots (table_name, version, taken_ms, rows, null_rows, listed_keys, top_key_rows, details, head)
VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9);

-- name: load_snapshot
SELECT table_name, version, taken_ms, rows, null_rows, listed_keys, top_key_rows, details, head
FROM snapshots
WHERE table_name = ?1 AND version = coalesce(nullif(?2, 0), (SELECT max(version) FROM snapshots WHERE table_name = ?1));

-- name: list_snapshots
SELECT table_name, version, taken_ms, rows, null_rows, listed_keys, top_key_rows
FROM snapshots WHERE table_name = ?1 ORDER BY version DESC LIMIT ?3 OFFSET ?2;

-- name: list_newest_snapshots
SELECT table_name, version, taken_ms, rows, null_rows, listed_keys, top_key_rows
FROM (SELECT table_name, max(version) AS version FROM snapshots GROUP BY table_name ORDER BY table_name LIMIT ?2 OFFSET ?1)
JOIN snapshots USING (table_name, version)
ORDER BY table_name;

-- name: delete_snapshots
DELETE FROM snapshots WHERE table_name = ?1;

-- name: list_nearest_snapshots
SELECT version FROM snapshots WHERE table_name = ?1
ORDER BY max(?2 - taken_ms, taken_ms - ?3, 0), abs(taken_ms - ?2), version LIMIT ?4;
