-- The baselines that each job's gates and comparisons last asked for, whose runs retention keeps.
CREATE TABLE asked_baselines (
    job TEXT NOT NULL REFERENCES jobs ON DELETE CASCADE,
    baseline TEXT NOT NULL, -- a label, a run's id, or `previous`
    asked_ms INTEGER NOT NULL,
    PRIMARY KEY (job, baseline)
) STRICT, WITHOUT ROWID;
