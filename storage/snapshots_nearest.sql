-- name: list_nearest_snapshots
SELECT version FROM snapshots WHERE table_name = ?1
ORDER BY max(?2 - taken_ms, taken_ms - ?3, 0), abs(taken_ms - ?2), version LIMIT ?4;
