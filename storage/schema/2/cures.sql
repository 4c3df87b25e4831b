-- One row for each operator of a job that the plugin has found skewed. It holds keys, so it goes with the job.
CREATE TABLE cures (
    job TEXT NOT NULL REFERENCES jobs ON DELETE CASCADE,
    id TEXT NOT NULL, -- the plugin's fingerprint
    version INTEGER NOT NULL,
    finding TEXT,
    seen_ms INTEGER NOT NULL,
    is_served INTEGER NOT NULL,
    cure_order TEXT, -- JSON, ready to send
    record TEXT NOT NULL, -- JSON: all the rest
    PRIMARY KEY (job, id)
) STRICT;
CREATE INDEX cures_by_age ON cures (job, seen_ms);

-- A run that the plugin reports.
CREATE TABLE plugin_runs (
    run INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
    sequence INTEGER NOT NULL, -- of the last report taken in
    has_gap INTEGER NOT NULL,
    events INTEGER NOT NULL, -- as that report left runs.events; a posted log changes only those
    held_facts BLOB -- of a long run: its header, and the stages of queries that are still running
) STRICT;

-- The stages that a long run has so far. They are deleted when it ends.
CREATE TABLE plugin_run_stages (
    run INTEGER NOT NULL REFERENCES plugin_runs ON DELETE CASCADE,
    stage_id INTEGER NOT NULL,
    attempt INTEGER NOT NULL,
    PRIMARY KEY (run, stage_id, attempt)
) STRICT, WITHOUT ROWID;

-- When a run last gave counts to a hot-key table, and of how many rows.
CREATE TABLE run_countings (
    run INTEGER NOT NULL REFERENCES plugin_runs ON DELETE CASCADE,
    hot_key_table TEXT NOT NULL,
    time_ms INTEGER NOT NULL,
    counted_rows INTEGER NOT NULL,
    PRIMARY KEY (run, hot_key_table)
) STRICT, WITHOUT ROWID;

CREATE TABLE run_outcomes (
    run INTEGER NOT NULL REFERENCES plugin_runs ON DELETE CASCADE,
    cure_id TEXT NOT NULL,
    record TEXT NOT NULL, -- JSON
    PRIMARY KEY (run, cure_id)
) STRICT;
