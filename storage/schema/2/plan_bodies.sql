-- A plan's JSON lies apart from its version. So a refresh can write hundreds of them in short transactions, and then
-- make them all current in one that is short too.
CREATE TABLE plan_bodies (
    id INTEGER PRIMARY KEY AUTOINCREMENT, -- never used again, so it also tells whether a version was saved anew
    plan TEXT NOT NULL
) STRICT;

-- The bodies of no version: those that a refresh has yet to commit, and (since 0) those that are only to be deleted.
CREATE TABLE loose_plan_bodies (
    body INTEGER PRIMARY KEY REFERENCES plan_bodies ON DELETE CASCADE,
    since_ms INTEGER NOT NULL
) STRICT;

ALTER TABLE plan_versions ADD COLUMN body INTEGER REFERENCES plan_bodies;
INSERT INTO plan_bodies (id, plan) SELECT rowid, plan FROM plan_versions;
UPDATE plan_versions SET body = rowid;
ALTER TABLE plan_versions DROP COLUMN plan;
CREATE INDEX plan_versions_by_body ON plan_versions (body);

CREATE TRIGGER plan_body_replaced AFTER UPDATE OF body ON plan_versions
BEGIN
    INSERT INTO loose_plan_bodies (body, since_ms) VALUES (old.body, 0);
END;

CREATE TRIGGER plan_version_deleted AFTER DELETE ON plan_versions
BEGIN
    DELETE FROM plan_bodies WHERE id = old.body;
END;
