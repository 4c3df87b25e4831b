-- name: acceptances_of_job
SELECT entry FROM acceptances WHERE job = ?1 ORDER BY finding;

-- name: acceptance_put
INSERT OR REPLACE INTO acceptances (job, finding, entry) VALUES (?1, ?2, ?3);

-- name: acceptances_delete
DELETE FROM acceptances WHERE job = ?1 AND (?2 IS NULL OR finding = ?2);
