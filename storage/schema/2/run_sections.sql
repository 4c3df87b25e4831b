-- All the facts of a long run, whose row in run_facts is then an excerpt that is derived from these.
CREATE TABLE run_sections (
    key INTEGER PRIMARY KEY,
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    first_stage INTEGER NOT NULL, -- the lowest and highest ids; the ranges of a run's sections may overlap
    last_stage INTEGER NOT NULL,
    stages INTEGER NOT NULL,
    facts BLOB NOT NULL
) STRICT;
CREATE INDEX run_sections_by_run ON run_sections (run, first_stage, last_stage, stages);
