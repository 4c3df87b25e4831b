// The API's replies, as far as the page reads them. openapi.yaml describes them whole.

type Child = Node | string | number | false | null | undefined | Child[];
type Query = Record<string, string | number | null | undefined>;
type Unit = 'bytes' | 'rows' | 'ms' | 'ratio';
type Side = 'left' | 'right';
type Severity = 'info' | 'low' | 'medium' | 'high';
type NamedFile = { path: string; file: File };

interface View {
  title: string; content: Child;
  job?: string; // where a log that is dropped on it goes
  landing?: HTMLElement; // what a visit starts at, if not the top
}

interface Paged { total: number; previous: string | null; next: string | null }

interface Quantiles { min: number; median: number; p95: number; max: number; histogram?: number[] }

interface Stage {
  stage_id: number; attempt: number; name: string | null; status: string;
  submitted_ms: number; completed_ms: number | null; tasks: number; failed_attempts: number;
  duration_ms: Quantiles; shuffle_read_bytes: Quantiles; input_bytes: Quantiles; disk_spill_bytes: Quantiles;
}

interface StagePage extends Partial<Paged> { stages: Stage[]; offset?: number }

type RunVerdict = 'skewed' | 'unknown' | 'slow_task' | 'partly_judged' | 'even';

interface Report {
  run: {
    id: string; job: string; app_id: string | null; spark_version: string | null; complete: boolean;
    warnings: string[]; start_ms: number; end_ms: number; stages: number;
    verdict: RunVerdict; outcome: string; outcome_detail: string | null; unjudged_stages: object[];
    moved_from?: string; kept_by?: string; was_known?: boolean;
    aqe: { enabled: boolean; skew_join_enabled: boolean; split_partitions: number };
  };
  findings: Finding[];
  cures?: CureOutcome[];
}

interface CureOutcome { findings: string[]; title: string; status: string; summary: string }

interface Cure {
  id: string; finding: string | null; run: string; title: string; state: string; why: string; served: boolean;
  control: 'auto' | 'pinned' | 'stopped'; remedy: string | null; action: string | null;
  before: { task_ms: number } | null; after: { task_ms: number } | null;
  applications: number; saved_ms: number | null; total_saved_ms: number; withdrawn: { remedy: string; why: string }[];
}

interface JobCures extends Paged { cures: Cure[]; total_saved_ms: number }

interface Acceptance { id: string; title?: string; reason: string; until: string; expired: boolean }

interface Source {
  location: string; error: string | null; listed_ms: number | null; lag_ms: number;
  logs: number; waiting: number; unreadable: number; errors: { log: string; detail: string; time_ms: number }[];
}

interface FindingSide {
  table: string | null; keys: string[]; bytes: number; rows: number;
  input: string; key_expressions: (string | null)[]; key_types: (string | null)[]; unknown_keys: string[];
  hot_bytes: number; hot_rows: number; typical_bytes: number; typical_rows: number;
}

interface Advice {
  strategy: string; why: string; settings: Record<string, string>; startup_settings: string[];
  expected_task_ms: number | null; cost: string; wrong_if: string; snippet?: string; sql_hint?: string;
  needs_counts: boolean;
}

interface Finding {
  id: string; stage_id: number; attempt: number; cause: string; severity: Severity; ratio: number; lost_ms: number;
  title: string; summary: string; operator: string | null; join_type: string | null; side: Side | 'both' | null;
  keys: string[]; null_keys: boolean; salted: boolean; has_condition: boolean; partitions: number | null;
  hot_key_tables: Partial<Record<Side, string>>; sides: { left: FindingSide; right?: FindingSide };
  unit: Unit; hot: number; typical: number; estimated: boolean; distribution: Quantiles;
  task_ms: number; typical_task_ms: number; occurrences: number; total_lost_ms: number;
  task: { index: number; host: string | null; state: string; launch_ms: number; disk_spill_bytes: number };
  hot_keys?: { key: unknown; rows: number; partition: number | null; side: string | null; in_hot_task: boolean }[];
  culprit?: { summary: string | null; warning: string | null };
  aqe: { status: string; why: string; further_obstacles: { why: string }[] };
  former_ids: string[]; stages: number[]; cure?: CureOutcome;
  where: { description: string | null; writes: string | null; call_site: string | null };
  functions?: (string | null)[]; order?: { by: string | null; descending: boolean }[];
  advice: Advice[]; will_not_help: { remedy: string; why: string }[];
}

interface RunSummary {
  id: string; job: string; app_id: string | null; labels: Record<string, string>; outcome: string; verdict: RunVerdict;
  start_ms: number; end_ms: number; stages: number; findings: number; severity: Severity; max_ratio: number;
  lost_ms: number; headline: string | null; slow_tasks: { severity: Severity } | null;
}

interface JobSummary {
  job: string; runs: number; lost_ms: number; total_lost_ms: number; recent_lost_ms: number[]; recent_whole: boolean[];
  newest_run: RunSummary;
  newest_whole_run: RunSummary | null;
}

interface Reading { ratio: number; hot_bytes: number; task_ms: number; typical_task_ms: number; lost_ms: number }

interface FindingHistory {
  id: string; title: string; trend: string; warning?: string;
  points: (Reading & { run_id: string; skewed: boolean })[];
}

interface JobHistory extends Paged { job: string; runs: RunSummary[]; findings: FindingHistory[] }

interface Comparison {
  run: RunSummary; baseline: RunSummary; summary: string; swapped?: boolean; passed_over?: RunSummary[];
  findings: {
    id: string; title: string; trend: string; summary: string; before: Reading | null; after: Reading | null;
    remaining: { detail: string } | null;
  }[];
}

interface CountsAge { counted_ms: number; age_ms: number; stale: boolean }

interface Snapshot extends CountsAge {
  name: string; version: number; rows: number; null_rows: number; listed_keys: number; top_key_rows: number;
}

type Drift = Record<string, { key: unknown; rows: number; previous_rows: number }[]>;

interface HotKeyTable extends Snapshot {
  keys: { name: string; type: string }[]; rows_inferred: boolean; warnings: string[]; drift?: Drift;
  head: { key: unknown; rows: number }[]; plans: { name: string; version?: number; changed?: boolean }[];
}

interface Load { max_partition_rows: number; mean_partition_rows: number; partition_rows?: number[] }

interface PlanSummary extends CountsAge {
  name: string; version: number; strategy: string; needs_redeploy: boolean; reason: string; created_ms: number;
  finding: string | null; hot_key_tables: Record<Side, string | null>; hot_key_count: number;
  job: string | null; run: string | null; predicted: Load; unsalted: Load;
}

interface Plan extends PlanSummary {
  operation: string; join_type?: string; why: string; partitions: number; keys: { name: string }[];
  broadcast_rows: number; extra_rows: number;
  better_strategy?: string; assumptions: string[]; warnings: string[]; spec: { needs_on?: boolean };
  alternatives: {
    strategy: string; unavailable?: string; predicted?: Load; extra_rows?: number; broadcast_rows?: number;
  }[];
  hot_keys: { key: unknown; rows: number; pieces: number }[];
}

interface VerdictLoad extends Load { rows: number; max_partition_output_rows: number; shuffled_rows: number }

interface WrongRow { left: object | null; right: object | null; plain: number; planned: number }

interface Verdict {
  status: string; summary: string; validated_ms?: number; assumptions?: string[]; plan: { version: number };
  problems: { code: string; detail: string; examples?: WrongRow[] }[];
  plain: VerdictLoad; planned: VerdictLoad; sample: { left_rows: number; right_rows?: number };
}
