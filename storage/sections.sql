-- name: run_sections_list
SELECT key, first_stage, last_stage, stages FROM run_sections WHERE run = ?1 ORDER BY first_stage;

-- name: run_section_get
SELECT facts FROM run_sections WHERE key = ?1;

-- name: run_section_add
INSERT INTO run_sections (run, first_stage, last_stage, stages, facts) VALUES (?1, ?2, ?3, ?4, ?5);

-- name: run_sections_clear
DELETE FROM run_sections WHERE run = ?1;
