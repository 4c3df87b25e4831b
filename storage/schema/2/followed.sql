-- The folders and History Servers that the service follows or has followed.
CREATE TABLE followed_sources (
    id INTEGER PRIMARY KEY,
    location TEXT NOT NULL UNIQUE,
    since_ms INTEGER NOT NULL
) STRICT;

-- What has been read from them. A row outlives its run, so that a deleted run is not read again.
CREATE TABLE followed_logs (
    source INTEGER NOT NULL REFERENCES followed_sources ON DELETE CASCADE,
    name TEXT NOT NULL,
    stamp TEXT, -- the state in which it was last read; NULL if it is to be tried again
    partial_run TEXT, -- the id of its run, while that is incomplete
    error TEXT,
    error_ms INTEGER NOT NULL,
    reader TEXT NOT NULL, -- the version and limits that it was read with; others may not meet the error
    PRIMARY KEY (source, name)
) STRICT, WITHOUT ROWID;
