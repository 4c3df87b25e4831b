-- The ids that release 0.1 may have given a reading of a newer run.
ALTER TABLE run_readings ADD COLUMN former_id TEXT;
ALTER TABLE run_readings ADD COLUMN other_former_id TEXT;
CREATE INDEX findings_by_former_id ON run_readings (former_id, start_ms, run) WHERE is_finding AND former_id NOT NULL;

-- The run whose finding last filled a plan's spec in. Plans of release 0.1 do not say.
ALTER TABLE plans ADD COLUMN job TEXT;
ALTER TABLE plans ADD COLUMN run TEXT;
DROP VIEW current_plans;
CREATE VIEW current_plans AS
SELECT plan_versions.*, job AS source_job, run AS source_run FROM plans JOIN plan_versions USING (name, version);
CREATE VIEW sourced_plan_versions AS
SELECT plan_versions.*, job AS source_job, run AS source_run FROM plans JOIN plan_versions USING (name);
