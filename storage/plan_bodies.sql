-- name: add_plan_body
INSERT INTO plan_bodies (plan) VALUES (?1) RETURNING id;

-- name: loosen_plan_body
INSERT INTO loose_plan_bodies (body, since_ms) VALUES (?1, ?2);

-- name: fasten_plan_body
DELETE FROM loose_plan_bodies WHERE body = ?1;

-- name: abandon_plan_body
UPDATE loose_plan_bodies SET since_ms = 0 WHERE body = ?1;

-- name: delete_a_loose_plan_body
DELETE FROM plan_bodies WHERE id = (SELECT body FROM loose_plan_bodies WHERE since_ms < ?1 LIMIT 1);
