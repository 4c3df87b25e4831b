-- Whether a run can vouch for its job (model/outcome.h), and whether it may be a baseline (GateMark).
ALTER TABLE runs ADD COLUMN outcome INTEGER NOT NULL DEFAULT 0;
ALTER TABLE runs ADD COLUMN gate_mark INTEGER NOT NULL DEFAULT 0;
ALTER TABLE runs ADD COLUMN unjudged_stages INTEGER NOT NULL DEFAULT 0;
ALTER TABLE runs ADD COLUMN slow_tasks INTEGER NOT NULL DEFAULT 0;
ALTER TABLE runs ADD COLUMN slow_lost_ms INTEGER NOT NULL DEFAULT 0;
ALTER TABLE runs ADD COLUMN slow_severity INTEGER NOT NULL DEFAULT 0;
-- Lost events show only in the facts, when the run is diagnosed again.
UPDATE runs SET outcome = CASE WHEN aborted THEN 2 WHEN NOT complete THEN 1 ELSE 4 END
WHERE aborted OR NOT complete OR stages = 0;
DROP INDEX runs_by_job;
ALTER TABLE runs DROP COLUMN aborted;
CREATE INDEX runs_by_job ON runs (job, start_ms, key, lost_ms, outcome);
CREATE INDEX whole_runs_by_job ON runs (job, start_ms, key) WHERE outcome = 0;

ALTER TABLE run_readings ADD COLUMN query INTEGER NOT NULL DEFAULT 0;
ALTER TABLE run_readings ADD COLUMN is_unjudged INTEGER NOT NULL DEFAULT 0;
ALTER TABLE run_readings ADD COLUMN typical INTEGER NOT NULL DEFAULT 0;
ALTER TABLE run_readings ADD COLUMN histogram TEXT; -- of a finding: counts, with spaces between

-- The signature of each query that ran. Derived from the facts.
CREATE TABLE run_queries (
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    query INTEGER NOT NULL,
    PRIMARY KEY (run, query)
) STRICT, WITHOUT ROWID;

-- A job need have no run yet.
CREATE TABLE acceptances (
    job TEXT NOT NULL,
    finding TEXT NOT NULL,
    entry TEXT NOT NULL, -- JSON, as in the file of accepted findings
    PRIMARY KEY (job, finding)
) STRICT, WITHOUT ROWID;

-- The level of each finding that the webhook was last told of, or that it had no need to be told of.
-- It outlasts a job whose runs have all moved, as happens each night where a watched log is posted under another name.
CREATE TABLE announced_findings (
    job TEXT NOT NULL,
    finding TEXT NOT NULL,
    level TEXT NOT NULL, -- JSON
    PRIMARY KEY (job, finding)
) STRICT, WITHOUT ROWID;

-- The plans that the webhook was told are stale, and that still are.
CREATE TABLE announced_plans (
    name TEXT PRIMARY KEY,
    counted_ms INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

-- What the webhook has yet to take.
CREATE TABLE notices (
    key INTEGER PRIMARY KEY,
    body TEXT NOT NULL,
    created_ms INTEGER NOT NULL,
    due_ms INTEGER NOT NULL,
    attempts INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE INDEX notices_by_due ON notices (due_ms);
