-- How long each paged list is. ?1 is the name that the list is of, or NULL for the list of all names.

-- name: total_jobs
SELECT count(*) FROM jobs WHERE ?1 IS NULL;

-- name: total_snapshots
SELECT iif(?1 IS NULL, (SELECT count(DISTINCT table_name) FROM snapshots),
                       (SELECT count(*) FROM snapshots WHERE table_name = ?1));

-- name: total_plans
SELECT iif(?1 IS NULL, (SELECT count(*) FROM plans), (SELECT count(*) FROM plan_versions WHERE name = ?1));

-- name: total_validations
SELECT count(*) FROM verdicts WHERE plan_name = ?1;
