-- name: announced_findings_of_job
SELECT finding, level FROM announced_findings WHERE job = ?1;

-- name: announced_finding_put
INSERT OR REPLACE INTO announced_findings (job, finding, level) VALUES (?1, ?2, ?3);

-- name: announced_finding_delete
DELETE FROM announced_findings WHERE job = ?1 AND finding = ?2;

-- name: announced_findings_forget_job
DELETE FROM announced_findings WHERE job = ?1 AND NOT EXISTS (SELECT 1 FROM jobs WHERE name = ?1);

-- name: announced_plans_all
SELECT name, counted_ms FROM announced_plans;

-- name: announced_plans_clear
DELETE FROM announced_plans;

-- name: announced_plan_add
INSERT INTO announced_plans (name, counted_ms) VALUES (?1, ?2);

-- name: notice_add
INSERT INTO notices (body, created_ms, due_ms) VALUES (?1, ?2, ?2);

-- name: notice_next_due
SELECT key, created_ms, attempts, body FROM notices WHERE due_ms <= ?1 ORDER BY due_ms, key LIMIT 1;

-- name: notice_delete
DELETE FROM notices WHERE key = ?1;

-- name: notice_postpone
UPDATE notices SET due_ms = ?2, attempts = attempts + 1 WHERE key = ?1;
