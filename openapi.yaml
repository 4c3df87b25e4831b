openapi: 3.1.0
info:
  title: unskew
  version: 0.2.0
  summary: Finds data skew in Apache Spark jobs, hands back the fix, and proves it.
  description: |
    Bodies are recognised by content, whatever their `Content-Type`. An unknown, empty or repeated query parameter is
    refused. Every error is an RFC 9457 problem document. A name in a path is percent-encoded, `/` as `%2F`.
security:
  - bearer: []
  - {}
paths:
  /v1/runs:
    post:
      operationId: storeRun
      summary: Store the run of an event log, and report on it
      description: >
        The same application posted again, in any container, is the same run. It keeps the longer of the two logs and
        takes the `job` and labels that are given. With `fail_on`, `max_ratio` or `baseline`, the reply also holds the
        fields of a Gate, and the run is stored whatever the gate says. An archive of several applications stores a run
        for each, and gates them all.
      parameters:
        - {name: job, in: query, description: "Default: the application's name", schema: {type: string, maxLength: 250}}
        - name: label
          in: query
          description: "`name:value`; may be repeated with other names"
          schema: {type: array, maxItems: 32, items: {type: string, maxLength: 250}}
        - name: if_held
          in: query
          description: >
            What happens if a job other than `job` holds the run. The report's `run.moved_from` or `run.kept_by` then
            names that job. A run that is kept takes no labels.
          schema: {type: string, enum: [move, keep], default: move}
        - $ref: "#/components/parameters/ReportFormat"
        - $ref: "#/components/parameters/FailOn"
        - $ref: "#/components/parameters/MaxRatio"
        - $ref: "#/components/parameters/Baseline"
      requestBody:
        required: true
        description: A log, plain or compressed, or a tar or zip of the logs of any number of applications
        content:
          application/octet-stream:
            schema: {type: string, format: binary}
      responses:
        "201": {$ref: "#/components/responses/Upload"}
        "200": {$ref: "#/components/responses/Upload"}
        "409": {$ref: "#/components/responses/Upload"}
        default: {$ref: "#/components/responses/Problem"}
    get:
      operationId: listRuns
      summary: Stored runs, the latest to start first
      parameters:
        - {name: job, in: query, schema: {type: string}}
        - {name: label, in: query, description: "`name:value`", schema: {type: string}}
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/offset"
      responses:
        "200":
          description: A page of runs
          content:
            application/json:
              schema:
                type: object
                required: [runs]
                properties:
                  runs: {type: array, items: {$ref: "#/components/schemas/RunSummary"}}
                  next: {$ref: "#/components/schemas/NextPage"}
                  previous: {$ref: "#/components/schemas/PreviousPage"}
                  total: {$ref: "#/components/schemas/Total"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/runs/{id}:
    parameters:
      - $ref: "#/components/parameters/RunId"
    get:
      operationId: getRun
      summary: A run's summary and labels
      responses:
        "200":
          description: The run
          content:
            application/json:
              schema: {$ref: "#/components/schemas/RunSummary"}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: deleteRun
      summary: Delete a run
      responses:
        "204": {description: Deleted}
        default: {$ref: "#/components/responses/Problem"}
  /v1/runs/{id}/stages:
    parameters:
      - $ref: "#/components/parameters/RunId"
    get:
      operationId: getStages
      summary: Every stage attempt of a run or, with `limit`, `offset` or `stage`, a page of them
      parameters:
        - name: stage
          in: query
          description: Without `offset`, the page that holds this stage or, if it did not run, the next one that did
          schema: {type: integer, minimum: 0}
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/offset"
        - $ref: "#/components/parameters/ProseFormat"
      responses:
        "200":
          description: The stages, by id and attempt
          content:
            application/json:
              schema:
                type: object
                required: [stages]
                properties:
                  stages: {type: array, items: {$ref: "#/components/schemas/Stage"}}
                  offset: {type: integer, description: How many stages come before this page}
                  next: {$ref: "#/components/schemas/NextPage"}
                  previous: {$ref: "#/components/schemas/PreviousPage"}
                  total: {$ref: "#/components/schemas/Total"}
            text/plain: {schema: {type: string}}
            text/markdown: {schema: {type: string}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/runs/{id}/advice:
    parameters:
      - $ref: "#/components/parameters/RunId"
    get:
      operationId: getRunAdvice
      summary: A run's report, by today's rules and key counts
      parameters:
        - $ref: "#/components/parameters/ReportFormat"
      responses:
        "200": {$ref: "#/components/responses/Report"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/runs/{id}/gate:
    parameters:
      - $ref: "#/components/parameters/RunId"
    get:
      operationId: gateRun
      summary: Pass or fail a run
      description: >
        Without `fail_on`, `max_ratio` or `baseline`, the rule is `fail_on=low`. A run that fails against `previous` or
        a label is no baseline afterwards, unless it was the read-only token that asked.
      parameters:
        - $ref: "#/components/parameters/FailOn"
        - $ref: "#/components/parameters/MaxRatio"
        - $ref: "#/components/parameters/Baseline"
        - $ref: "#/components/parameters/ReportFormat"
      responses:
        "200": {$ref: "#/components/responses/Gate"}
        "409": {$ref: "#/components/responses/Gate"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/runs/{id}/compare:
    parameters:
      - $ref: "#/components/parameters/RunId"
    get:
      operationId: compareRuns
      summary: What became of each finding between a baseline and this run
      description: >
        Without `baseline`, it is `previous`. A baseline that matches no run is a 404. The comparison runs from the
        run that started first to the other, whichever of them is in the path.
      parameters:
        - $ref: "#/components/parameters/Baseline"
        - $ref: "#/components/parameters/ProseFormat"
      responses:
        "200":
          description: The comparison
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Comparison"}
            text/plain: {schema: {type: string}}
            text/markdown: {schema: {type: string}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/jobs:
    get:
      operationId: listJobs
      summary: Jobs, ranked by the time that skew costs them
      parameters:
        - name: sort
          in: query
          description: "`lost`: by what a run loses now. `total`: by what all stored runs lost."
          schema: {type: string, enum: [lost, total, newest, name], default: lost}
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/offset"
      responses:
        "200":
          description: A page of jobs
          content:
            application/json:
              schema:
                type: object
                required: [jobs]
                properties:
                  jobs: {type: array, items: {$ref: "#/components/schemas/JobSummary"}}
                  next: {$ref: "#/components/schemas/NextPage"}
                  previous: {$ref: "#/components/schemas/PreviousPage"}
                  total: {$ref: "#/components/schemas/Total"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/jobs/{job}:
    parameters:
      - $ref: "#/components/parameters/JobName"
    get:
      operationId: getJob
      summary: A job's totals over all its runs
      responses:
        "200":
          description: The job
          content:
            application/json:
              schema: {$ref: "#/components/schemas/JobSummary"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/jobs/{job}/settings:
    parameters:
      - $ref: "#/components/parameters/JobName"
    get:
      operationId: getJobSettings
      summary: The settings that cure the job's findings, with those that have cured it already
      responses:
        "200":
          description: A file for `spark-submit --properties-file`
          content:
            text/plain:
              schema: {type: string}
        default: {$ref: "#/components/responses/Problem"}
  /v1/jobs/{job}/accepted:
    parameters:
      - $ref: "#/components/parameters/JobName"
    get:
      operationId: listAcceptedFindings
      summary: The job's accepted findings, as a file for `analyze --accepted`
      responses:
        "200":
          description: All of them, expired ones too
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Acceptances"}
        default: {$ref: "#/components/responses/Problem"}
    put:
      operationId: putAcceptedFindings
      summary: Replace the job's accepted findings by those of a file
      description: The job need have no run yet.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Acceptances"}
      responses:
        "200":
          description: The job's accepted findings
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Acceptances"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/jobs/{job}/accepted/{id}:
    parameters:
      - $ref: "#/components/parameters/JobName"
      - {name: id, in: path, required: true, description: The finding, schema: {type: string}}
    put:
      operationId: acceptFinding
      summary: Let a finding through the job's gate until it gets worse than in the newest run that has it
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [reason, until]
              properties:
                reason: {type: string, minLength: 1, maxLength: 1000}
                until: {type: string, format: date, description: "The last day, in UTC"}
      responses:
        "200":
          description: The acceptance
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Acceptance"}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: withdrawAcceptance
      summary: Accept a finding no longer
      responses:
        "204": {description: Withdrawn}
        default: {$ref: "#/components/responses/Problem"}
  /v1/jobs/{job}/history:
    parameters:
      - $ref: "#/components/parameters/JobName"
    get:
      operationId: getJobHistory
      summary: A job's findings across its runs
      description: A page holds the newest runs, and `next` leads to older ones. Very many findings make it shorter.
      parameters:
        - {name: label, in: query, description: "Only runs with this `name:value`", schema: {type: string}}
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/offset"
      responses:
        "200":
          description: The history
          content:
            application/json:
              schema: {$ref: "#/components/schemas/History"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/jobs/{job}/advice:
    parameters:
      - $ref: "#/components/parameters/JobName"
    get:
      operationId: getJobAdvice
      summary: The report of a job's newest run, with the current plans for its operators under `plans`
      parameters:
        - $ref: "#/components/parameters/ReportFormat"
      responses:
        "200": {$ref: "#/components/responses/Report"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/jobs/{job}/cures:
    parameters:
      - $ref: "#/components/parameters/JobName"
    get:
      operationId: listCures
      summary: What the Spark plugin does for each skewed operator of a job, and what that saves; the last seen first
      parameters:
        - {name: format, in: query, schema: {type: string, enum: [json, text, markdown], default: json}}
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/offset"
      responses:
        "200":
          description: A page of cures
          content:
            application/json:
              schema:
                type: object
                required: [job, total_saved_ms, cures]
                properties:
                  job: {type: string}
                  total_saved_ms: {type: integer, description: By all the job's cures}
                  cures: {type: array, items: {$ref: "#/components/schemas/Cure"}}
                  next: {$ref: "#/components/schemas/NextPage"}
                  previous: {$ref: "#/components/schemas/PreviousPage"}
                  total: {$ref: "#/components/schemas/Total"}
            text/plain: {schema: {type: string}}
            text/markdown: {schema: {type: string}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/jobs/{job}/cures/{id}:
    parameters:
      - $ref: "#/components/parameters/JobName"
      - {name: id, in: path, required: true, description: "The cure's id, or its finding's", schema: {type: string}}
    put:
      operationId: controlCure
      summary: Pin or stop a cure, or hand it back to the service
      description: >
        A pinned cure is served whatever its runs show, with fresh salts. A stopped one is not served, nor is any other
        in its place. Pinning an operator that has never had a cure is a 409.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [control]
              properties:
                control: {$ref: "#/components/schemas/CureControl"}
      responses:
        "200":
          description: The cure
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Cure"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/plugin/cures:
    get:
      operationId: fetchCures
      summary: For the Spark plugin, the cures that a job is to apply
      description: A job that the service does not know has none. The token for jobs may call it.
      parameters:
        - {name: job, in: query, schema: {type: string, maxLength: 250}}
        - {name: app_name, in: query, description: Names the job if `job` does not, schema: {type: string}}
      responses:
        "200": {$ref: "#/components/responses/CureOrders"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/plugin/reports:
    post:
      operationId: storePluginReport
      summary: For the Spark plugin, store a part of a run with its key counts, and judge and plan the job's cures
      description: docs/plugin-protocol.md gives the format. The token for jobs may call it.
      parameters:
        - {name: job, in: query, description: "Default: the application's name", schema: {type: string, maxLength: 250}}
      requestBody:
        required: true
        description: A line of JSON, then Spark's events; plain or compressed
        content:
          "*/*":
            schema: {type: string, format: binary}
      responses:
        "200": {$ref: "#/components/responses/CureOrders"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/hot-keys:
    get:
      operationId: listHotKeyTables
      summary: The newest snapshot of each hot-key table, by name
      parameters:
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/offset"
      responses:
        "200":
          description: A page of tables
          content:
            application/json:
              schema:
                type: object
                required: [tables]
                properties:
                  tables: {type: array, items: {$ref: "#/components/schemas/Snapshot"}}
                  next: {$ref: "#/components/schemas/NextPage"}
                  previous: {$ref: "#/components/schemas/PreviousPage"}
                  total: {$ref: "#/components/schemas/Total"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/hot-keys/{table}:
    parameters:
      - $ref: "#/components/parameters/TableName"
    post:
      operationId: storeHotKeys
      summary: Store a snapshot of key counts, and refresh the plans that use the table
      description: If the counts cannot be read, or any of those plans cannot be refreshed, nothing changes.
      parameters:
        - name: key_type
          in: query
          description: The Spark SQL type of each key column, in order, for counts that do not state them
          schema: {type: array, items: {type: string}}
        - name: rows
          in: query
          description: The rows of the whole table, for counts that list only the hottest keys
          schema: {type: integer, minimum: 0}
        - name: dialect
          in: query
          description: What wrote delimited text. With `auto`, a file whose hot keys depend on that is refused
          schema: {type: string, enum: [auto, csv, spark-sql, hive], default: auto}
        - name: redefine
          in: query
          description: Take counts of other columns than the table has had, or of no key at all
          schema: {type: boolean, default: false}
      requestBody:
        required: true
        description: CSV, TSV, JSON, JSON Lines or the output of show(), plain or compressed
        content:
          "*/*":
            schema: {type: string, format: binary}
      responses:
        "201":
          description: The snapshot with its 100 hottest keys, the drift, and the refreshed plans
          content:
            application/json:
              schema: {$ref: "#/components/schemas/HotKeyRefresh"}
        default: {$ref: "#/components/responses/Problem"}
    get:
      operationId: getHotKeys
      summary: A snapshot's counts, in the full form that can be posted again
      parameters:
        - $ref: "#/components/parameters/Version"
        - {name: limit, in: query, description: How many keys to list, schema: {type: integer, minimum: 0, default: 1000}}
      responses:
        "200":
          description: The counts, and the names of the plans that use the table
          content:
            application/json:
              schema: {$ref: "#/components/schemas/HotKeyTable"}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: deleteHotKeys
      summary: Delete a table with all its snapshots
      description: A table that a plan uses is not deleted; the reply is then a 409.
      responses:
        "204": {description: Deleted}
        default: {$ref: "#/components/responses/Problem"}
  /v1/hot-keys/{table}/history:
    parameters:
      - $ref: "#/components/parameters/TableName"
    get:
      operationId: getHotKeyHistory
      summary: A table's snapshots, newest first
      parameters:
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/offset"
      responses:
        "200":
          description: A page of snapshots
          content:
            application/json:
              schema:
                type: object
                required: [snapshots]
                properties:
                  snapshots: {type: array, items: {$ref: "#/components/schemas/Snapshot"}}
                  next: {$ref: "#/components/schemas/NextPage"}
                  previous: {$ref: "#/components/schemas/PreviousPage"}
                  total: {$ref: "#/components/schemas/Total"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/plans:
    get:
      operationId: listPlans
      summary: The current version of each plan, by name
      parameters:
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/offset"
      responses:
        "200":
          description: A page of plans
          content:
            application/json:
              schema:
                type: object
                required: [plans]
                properties:
                  plans: {type: array, items: {$ref: "#/components/schemas/PlanSummary"}}
                  next: {$ref: "#/components/schemas/NextPage"}
                  previous: {$ref: "#/components/schemas/PreviousPage"}
                  total: {$ref: "#/components/schemas/Total"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/plans/{name}:
    parameters:
      - $ref: "#/components/parameters/PlanName"
    put:
      operationId: putPlan
      summary: Plan a spec on the newest counts, check the plan and store it
      description: >
        A changed spec makes a new version. The same spec again makes one only if new salts are worth it, or if the
        plan said `needs_redeploy`: then it adopts the better strategy.
      parameters:
        - $ref: "#/components/parameters/FindingJob"
        - $ref: "#/components/parameters/FindingRun"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Spec"}
      responses:
        "200":
          description: The plan, which had this name already
          content:
            application/json:
              schema: {$ref: "#/components/schemas/StoredPlan"}
        "201":
          description: The new plan
          content:
            application/json:
              schema: {$ref: "#/components/schemas/StoredPlan"}
        default: {$ref: "#/components/responses/Problem"}
    get:
      operationId: getPlan
      summary: A plan
      parameters:
        - $ref: "#/components/parameters/Version"
        - {name: format, in: query, schema: {type: string, enum: [json, text], default: json}}
      responses:
        "200":
          description: The plan
          content:
            application/json:
              schema: {$ref: "#/components/schemas/StoredPlan"}
            text/plain:
              schema: {type: string}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: deletePlan
      summary: Delete a plan with all its versions and verdicts
      responses:
        "204": {description: Deleted}
        default: {$ref: "#/components/responses/Problem"}
  /v1/plans/{name}/history:
    parameters:
      - $ref: "#/components/parameters/PlanName"
    get:
      operationId: getPlanHistory
      summary: A plan's versions, newest first
      parameters:
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/offset"
      responses:
        "200":
          description: A page of versions
          content:
            application/json:
              schema:
                type: object
                required: [versions]
                properties:
                  versions: {type: array, items: {$ref: "#/components/schemas/PlanSummary"}}
                  next: {$ref: "#/components/schemas/NextPage"}
                  previous: {$ref: "#/components/schemas/PreviousPage"}
                  total: {$ref: "#/components/schemas/Total"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/plans/{name}/code:
    parameters:
      - $ref: "#/components/parameters/PlanName"
    get:
      operationId: getPlanCode
      summary: The plan's rewrite as code
      parameters:
        - {name: lang, in: query, schema: {type: string, enum: [pyspark, scala, sql], default: pyspark}}
        - name: salts
          in: query
          description: With `live`, PySpark and Scala read /salts when they start, and fall back on the embedded salts
          schema: {type: string, enum: [live, embedded], default: live}
        - name: helpers
          in: query
          description: With `imported`, PySpark and Scala call a module that several plans share; `only` gives that module
          schema: {type: string, enum: [embedded, imported, only], default: embedded}
        - name: salts_url
          in: query
          description: Where the job reaches this plan's /salts, if not at the address of this request
          schema: {type: string}
        - $ref: "#/components/parameters/Version"
      responses:
        "200":
          description: The code
          content:
            text/plain:
              schema: {type: string}
        default: {$ref: "#/components/responses/Problem"}
  /v1/plans/{name}/salts:
    parameters:
      - $ref: "#/components/parameters/PlanName"
    get:
      operationId: getPlanSalts
      summary: The current salts, which a job reads when it starts
      parameters:
        - {name: format, in: query, schema: {type: string, enum: [json, csv], default: json}}
        - $ref: "#/components/parameters/Version"
      responses:
        "200":
          description: Each hot key's salt values
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Salts"}
            text/csv:
              schema: {type: string}
        default: {$ref: "#/components/responses/Problem"}
  /v1/plans/{name}/validations:
    parameters:
      - {name: name, in: path, required: true, schema: {type: string}}
    post:
      operationId: validatePlan
      summary: Run the plan's current version and the plain query on samples, and compare them
      description: >
        The verdict is stored with the plan's version, without its example rows. The samples are not stored.
        A failed or inconclusive verdict is still a 200: read `status`.
      parameters:
        - {name: format, in: query, schema: {type: string, enum: [json, text], default: json}}
      requestBody:
        required: true
        content:
          multipart/form-data:
            schema:
              type: object
              required: [left]
              properties:
                left: {type: string, format: binary, description: "CSV, TSV or JSON Lines, plain or compressed"}
                right: {type: string, format: binary, description: For a join; an aggregate or window has none}
      responses:
        "200":
          description: The verdict
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Verdict"}
            text/plain:
              schema: {type: string}
        default: {$ref: "#/components/responses/Problem"}
    get:
      operationId: listValidations
      summary: The plan's stored verdicts, newest first
      parameters:
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/offset"
      responses:
        "200":
          description: A page of verdicts, whose problems have no `examples`
          content:
            application/json:
              schema:
                type: object
                required: [validations]
                properties:
                  validations: {type: array, items: {$ref: "#/components/schemas/Verdict"}}
                  next: {$ref: "#/components/schemas/NextPage"}
                  previous: {$ref: "#/components/schemas/PreviousPage"}
                  total: {$ref: "#/components/schemas/Total"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/plans/{name}/sampler:
    get:
      operationId: getPlanSampler
      summary: PySpark that draws samples worth validating, as `sample(left, right)`
      parameters:
        - {name: name, in: path, required: true, schema: {type: string}}
      responses:
        "200":
          description: Python source
          content:
            text/plain:
              schema: {type: string}
        default: {$ref: "#/components/responses/Problem"}
  /v1/plans/{name}/check:
    get:
      operationId: getPlanCheck
      summary: PySpark that compares the rewrite with the plain query at full size, as `check(left, right)`
      parameters:
        - {name: name, in: path, required: true, schema: {type: string}}
      responses:
        "200":
          description: Python source, which includes the plan's code
          content:
            text/plain:
              schema: {type: string}
        default: {$ref: "#/components/responses/Problem"}
  /v1/findings/{id}/probe:
    get:
      operationId: getFindingProbe
      summary: The job that counts this finding's keys on your Spark and posts them to its hot-key tables
      parameters:
        - {name: id, in: path, required: true, schema: {type: string}}
        - {name: lang, in: query, schema: {type: string, enum: [pyspark, sql], default: pyspark}}
        - $ref: "#/components/parameters/FindingJob"
        - $ref: "#/components/parameters/FindingRun"
      responses:
        "200":
          description: Python source that defines `probe(left, right)`, or one SQL query with a row for each side
          content:
            text/plain:
              schema: {type: string}
        default: {$ref: "#/components/responses/Problem"}
  /:
    get:
      operationId: getPage
      summary: The web page
      security: []
      responses:
        "200":
          description: The page, which reads all its data from the other routes
          content:
            text/html:
              schema: {type: string}
        default: {$ref: "#/components/responses/Problem"}
  /web/{file}:
    get:
      operationId: getPageFile
      summary: A script or image of the page
      security: []
      parameters:
        - {name: file, in: path, required: true, schema: {type: string}}
      responses:
        "200": {$ref: "#/components/responses/PageFile"}
        default: {$ref: "#/components/responses/Problem"}
  /web/{folder}/{file}:
    get:
      operationId: getPageFolderFile
      summary: A script or style sheet of the page
      security: []
      parameters:
        - {name: folder, in: path, required: true, schema: {type: string}}
        - {name: file, in: path, required: true, schema: {type: string}}
      responses:
        "200": {$ref: "#/components/responses/PageFile"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/access:
    get:
      operationId: getAccess
      summary: What the token that was shown may do
      responses:
        "200":
          description: It may read
          content:
            application/json:
              schema:
                type: object
                required: [may_write]
                properties:
                  may_write: {type: boolean, description: False for the read-only token}
        default: {$ref: "#/components/responses/Problem"}
  /v1/sources:
    get:
      operationId: listSources
      summary: The folders and History Servers that the service follows, with their lag and errors
      responses:
        "200":
          description: One entry for each `--watch` and `--history-server`
          content:
            application/json:
              schema:
                type: object
                required: [sources]
                properties:
                  sources: {type: array, items: {$ref: "#/components/schemas/Source"}}
        default: {$ref: "#/components/responses/Problem"}
  /healthz:
    get:
      operationId: getHealth
      summary: Whether the service is up
      security: []
      responses:
        "200":
          description: It is.
          content:
            application/json:
              schema:
                type: object
                required: [status, version]
                additionalProperties: false
                properties:
                  status: {const: ok}
                  version: {type: string}
        default: {$ref: "#/components/responses/Problem"}
  /metrics:
    get:
      operationId: getMetrics
      summary: Metrics for Prometheus
      responses:
        "200":
          description: Prometheus's text format.
          content:
            text/plain:
              schema: {type: string}
        default: {$ref: "#/components/responses/Problem"}
  /openapi.yaml:
    get:
      operationId: getOpenApi
      summary: This document
      security: []
      responses:
        "200":
          description: OpenAPI 3.1.
          content:
            application/yaml:
              schema: {type: string}
        default: {$ref: "#/components/responses/Problem"}
components:
  securitySchemes:
    bearer:
      type: http
      scheme: bearer
      description: >
        `UNSKEW_TOKEN`; or `UNSKEW_READ_TOKEN` for routes that only read, or `UNSKEW_JOB_TOKEN` for those under
        /v1/plugin. Needed once a token is set.
  parameters:
    limit:
      name: limit
      in: query
      description: The most items on a page.
      schema: {type: integer, minimum: 1, maximum: 1000, default: 100}
    offset:
      name: offset
      in: query
      description: How many items to skip.
      schema: {type: integer, minimum: 0, default: 0}
    RunId: {name: id, in: path, required: true, schema: {type: string}}
    JobName: {name: job, in: path, required: true, description: "Percent-encoded, slashes too", schema: {type: string}}
    FindingJob:
      name: job
      in: query
      description: The job whose finding is meant. Without this or `run`, a finding that several jobs have gives 409.
      schema: {type: string}
    FindingRun: {name: run, in: query, description: The run whose finding is meant, schema: {type: string}}
    ReportFormat: {name: format, in: query, schema: {type: string, enum: [json, text, markdown, junit], default: json}}
    ProseFormat: {name: format, in: query, schema: {type: string, enum: [json, text, markdown], default: json}}
    FailOn:
      name: fail_on
      in: query
      description: Fail on skew of this severity or above
      schema: {type: string, enum: [info, low, medium, high]}
    MaxRatio:
      name: max_ratio
      in: query
      description: Fail on a task that holds over this many times a typical task's data, even if it is no finding
      schema: {type: number, minimum: 1}
    Baseline:
      name: baseline
      in: query
      description: >
        A run's id, `previous`, or a label (`name:value`) of another run of the same job. A gate then counts only
        findings that are new or worse.
      schema: {type: string}
    TableName: {name: table, in: path, required: true, description: Percent-encoded, schema: {type: string}}
    PlanName: {name: name, in: path, required: true, description: Percent-encoded, schema: {type: string}}
    Version: {name: version, in: query, description: By default the newest, schema: {type: integer, minimum: 1}}
  responses:
    Problem:
      description: |
        400 malformed request, 401 token missing or wrong, 403 read-only token or another site's page, 404 not found,
        405 wrong method, 408 stalled upload, 409 conflict, 413 past a limit, 422 unusable input, 429 and 503 retry
        later, 500 fault, 507 disk full.
      headers:
        Retry-After:
          description: Seconds to wait, with 429 and 503.
          schema: {type: integer}
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
    Upload:
      description: >
        The report, or for several applications a list of reports, worst first. The status is 201 if a run is new, 200
        if all are known, and 409 if a gate was asked for and a run did not pass it or a log could not be read.
      content:
        application/json:
          schema:
            oneOf:
              - $ref: "#/components/schemas/GatedReport"
              - type: object
                required: [reports, errors]
                properties:
                  status: {enum: [passed, inconclusive, failed], description: The worst of the gates}
                  reports:
                    type: array
                    items:
                      $ref: "#/components/schemas/GatedReport"
                      required: [path, lost_ms]
                      properties: {path: {type: string}, lost_ms: {type: integer}}
                  errors:
                    type: array
                    items: {required: [path, detail], properties: {path: {type: string}, detail: {type: string}}}
        text/plain: {schema: {type: string}}
        text/markdown: {schema: {type: string}}
        application/xml: {schema: {type: string}}
    Report:
      description: The report
      content:
        application/json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Report"
              - properties: {plans: {type: array, items: {type: object}}}
        text/plain: {schema: {type: string}}
        text/markdown: {schema: {type: string}}
        application/xml: {schema: {type: string}}
    Gate:
      description: 200 if the gate passed; 409 if it failed or was inconclusive
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Gate"}
        text/plain: {schema: {type: string}}
        text/markdown: {schema: {type: string}}
        application/xml: {schema: {type: string}}
    CureOrders:
      description: The cures that the job is to apply
      content:
        application/json:
          schema:
            type: object
            required: [protocol, job, cures]
            properties:
              protocol: {const: 1}
              job: {type: string}
              cures: {type: array, items: {$ref: "#/components/schemas/CureOrder"}}
    PageFile:
      description: The file
      content:
        text/javascript: {schema: {type: string}}
        text/css: {schema: {type: string}}
        image/svg+xml: {schema: {type: string}}
  schemas:
    Problem:
      type: object
      required: [type, title, status, detail]
      additionalProperties: false
      properties:
        type: {type: string}
        title: {type: string}
        status: {type: integer, minimum: 400, maximum: 599}
        detail: {type: string, description: Where the trouble is and what to do.}
    NextPage:
      description: The path and query of the next page, or null on the last.
      type: [string, "null"]
    PreviousPage:
      description: The path and query of the page before, or null on the first.
      type: [string, "null"]
    Total:
      description: How many items the list has, on all its pages.
      type: integer
    RunOutcome:
      description: Only a `whole` run can pass a gate or lower its job's loss.
      enum: [whole, incomplete, failed, lost_events, no_stages]
    RunVerdict:
      description: >
        The first that holds: it has skew; it is not whole, so it could not tell; it has a slow task of medium severity
        or above; some of its stages could not be judged; or all was seen to be even.
      enum: [skewed, unknown, slow_task, partly_judged, even]
    Acceptances:
      type: object
      required: [accepted]
      properties:
        accepted: {type: array, maxItems: 1000, items: {$ref: "#/components/schemas/Acceptance"}}
    Acceptance:
      type: object
      additionalProperties: false
      required: [id, reason, until]
      oneOf: [{required: [level]}, {required: [max_ratio]}]
      properties:
        id: {type: string}
        title: {type: string}
        reason: {type: string}
        until: {type: string, format: date, description: "The last day, in UTC"}
        level: {type: object, description: The finding's measures when it was accepted}
        max_ratio: {type: number, minimum: 1, description: "In an entry written by hand, the highest ratio to accept"}
        expired: {type: boolean, readOnly: true}
    RunSummary:
      type: object
      description: Its figures count skew in the data, not slow tasks or `info` findings. Times are since 1970.
      additionalProperties: false
      required: [id, job, labels, complete, aborted, start_ms, end_ms, stored_ms, events, stages, input_rows,
                 verdict, outcome, findings, severity, max_ratio, lost_ms, slow_tasks, unjudged_stages, gate]
      properties:
        id: {type: string}
        job: {type: string}
        app_id: {type: [string, "null"]}
        app_name: {type: [string, "null"]}
        spark_version: {type: [string, "null"]}
        labels: {type: object, additionalProperties: {type: string}}
        complete: {type: boolean}
        aborted: {type: boolean, description: "Whether `outcome` is `failed`"}
        outcome: {$ref: "#/components/schemas/RunOutcome"}
        verdict: {$ref: "#/components/schemas/RunVerdict"}
        gate:
          description: Set if it failed its gate, or passed only by an accepted finding. It is then no baseline.
          enum: [failed, excused, null]
        unjudged_stages: {type: integer}
        slow_tasks:
          type: [object, "null"]
          description: Its `slow_task` findings of medium severity or above
          required: [count, severity, lost_ms]
          properties: {count: {type: integer}, severity: {enum: [medium, high]}, lost_ms: {type: integer}}
        start_ms: {type: integer}
        end_ms: {type: integer}
        stored_ms: {type: integer, description: When it was last posted}
        events: {type: integer}
        stages: {type: integer}
        input_rows: {type: integer, description: Read from sources by all its stages}
        findings: {type: integer}
        severity: {type: string, enum: [info, low, medium, high], description: "The worst; `info` without findings"}
        max_ratio: {type: number, description: 0 without findings}
        lost_ms: {type: integer}
        headline: {type: [string, "null"], description: "The worst finding's title, else the worst slow task's"}
    JobSummary:
      type: object
      additionalProperties: false
      required: [job, runs, lost_ms, total_lost_ms, recent_lost_ms, recent_whole, newest_run, newest_whole_run]
      properties:
        job: {type: string}
        runs: {type: integer}
        lost_ms: {type: integer, description: "By its newest whole run, or by a later one if that lost more"}
        total_lost_ms: {type: integer, description: By all its stored runs}
        recent_lost_ms: {type: array, items: {type: integer}, description: "By its last 20 runs, oldest first"}
        recent_whole: {type: array, items: {type: boolean}, description: "Whether each of those runs could tell"}
        newest_run: {$ref: "#/components/schemas/RunSummary"}
        newest_whole_run: {anyOf: [{$ref: "#/components/schemas/RunSummary"}, {type: "null"}]}
    Trend:
      type: string
      enum: [new, worse, steady, better, fixed, absent]
      description: >
        By the hot tasks' data against the rest of their stage's, which neither timings nor the input's size move.
        `absent`: a whole run shows neither the operator nor its query.
    Reading:
      type: object
      description: How one operator fared in one run
      required: [skewed, finished, severity, stage_id, attempt, ratio, share, hot_bytes, total_bytes, task_ms,
                 typical_task_ms, lost_ms]
      properties:
        skewed: {type: boolean, description: "False if it ran evenly, or AQE dealt with it"}
        finished: {type: boolean, description: Whether its stage succeeded}
        severity: {type: string, enum: [info, low, medium, high]}
        stage_id: {type: integer}
        attempt: {type: integer}
        ratio: {type: number}
        share: {type: number, minimum: 0, maximum: 1, description: The hot task's part of the stage's data}
        hot_bytes: {type: integer, description: The size of the hot partition}
        total_bytes: {type: integer}
        task_ms: {type: integer, description: "Of the task with most data, which need not be the longest"}
        typical_task_ms: {type: integer}
        lost_ms: {type: integer, description: Over all stages that repeat the operator}
    History:
      type: object
      additionalProperties: false
      required: [job, runs, findings]
      properties:
        job: {type: string}
        runs: {type: array, items: {$ref: "#/components/schemas/RunSummary"}, description: Oldest first}
        next: {$ref: "#/components/schemas/NextPage"}
        previous: {$ref: "#/components/schemas/PreviousPage"}
        total: {$ref: "#/components/schemas/Total"}
        findings:
          type: array
          description: Open ones first, by time lost; then the fixed and the absent
          items:
            type: object
            additionalProperties: false
            required: [id, title, cause, trend, points]
            properties:
              id: {type: string}
              title: {type: string}
              cause: {type: string}
              trend: {$ref: "#/components/schemas/Trend"}
              growth_bytes_per_run: {type: integer, description: Present while the hot partition grows steadily}
              warning: {type: string, description: Present if that growth is heading for trouble}
              points:
                type: array
                description: Oldest first; one for each run that has the operator
                items:
                  allOf:
                    - $ref: "#/components/schemas/Reading"
                    - required: [run_id, start_ms]
                      properties:
                        run_id: {type: string}
                        start_ms: {type: integer}
                        trend: {$ref: "#/components/schemas/Trend"}
    Comparison:
      type: object
      additionalProperties: false
      required: [run, baseline, summary, findings]
      properties:
        run: {$ref: "#/components/schemas/RunSummary"}
        baseline: {$ref: "#/components/schemas/RunSummary"}
        swapped: {type: boolean, description: "The run in the path started first, so it is `baseline` here"}
        passed_over:
          type: array
          description: The runs between the two that could not tell, newest first; at most 20
          items: {$ref: "#/components/schemas/RunSummary"}
        summary: {type: string}
        findings:
          type: array
          description: The operators that are skewed in either run
          items:
            type: object
            additionalProperties: false
            required: [id, title, cause, trend, before, after, near_median, summary, remaining]
            properties:
              id: {type: string}
              title: {type: string}
              cause: {type: string}
              trend:
                description: "`unknown` if a run cannot tell: it is not whole, or had too little data"
                anyOf: [{$ref: "#/components/schemas/Trend"}, {const: unknown}]
              before: {anyOf: [{$ref: "#/components/schemas/Reading"}, {type: "null"}]}
              after: {anyOf: [{$ref: "#/components/schemas/Reading"}, {type: "null"}]}
              near_median:
                type: [boolean, "null"]
                description: Whether the longest task is now near the median; null if the run does not show it
              summary: {type: string}
              remaining:
                type: [object, "null"]
                description: What keeps the longest task from the median
                required: [code, detail]
                properties:
                  code:
                    type: string
                    enum: [same_skew, target_too_large, colliding_pieces, new_hot_key, other_side, slow_task]
                  detail: {type: string}
    GateFinding:
      type: object
      additionalProperties: false
      required: [id, title, cause, stage_id, attempt, severity, ratio, lost_ms, rules, detail]
      properties:
        id: {type: string}
        title: {type: string}
        cause: {type: string}
        stage_id: {type: integer}
        attempt: {type: integer}
        severity: {type: string, enum: [info, low, medium, high]}
        ratio: {type: number}
        lost_ms: {type: integer}
        trend: {$ref: "#/components/schemas/Trend"}
        rules: {type: array, items: {type: string, enum: [fail_on, max_ratio, baseline]}, description: Those it breaks}
        acceptance:
          type: object
          description: Present if it would be a breach and has been accepted
          required: [state, reason, until]
          properties: {state: {enum: [holds, expired, outgrown]}, reason: {type: string}, until: {type: string}}
        detail: {type: string}
    Gate:
      type: object
      required: [status, summary, breaches, tolerated, notes, rules]
      properties:
        status: {type: string, enum: [passed, failed, inconclusive]}
        summary: {type: string}
        breaches: {type: array, items: {$ref: "#/components/schemas/GateFinding"}}
        tolerated: {type: array, items: {$ref: "#/components/schemas/GateFinding"}, description: The other findings}
        notes: {type: array, items: {type: string}}
        rules:
          type: object
          additionalProperties: false
          properties:
            fail_on: {type: string}
            max_ratio: {type: number}
            baseline: {type: string, description: As it was given}
            baseline_run: {type: string, description: The id of the run that it stood for}
    Quantiles:
      type: object
      description: Over successful tasks; the value at index min(floor(q * n), n - 1), as in the History Server
      required: [min, p25, median, p75, p95, max]
      properties:
        min: {type: integer}
        p25: {type: integer}
        median: {type: integer}
        p75: {type: integer}
        p95: {type: integer}
        max: {type: integer}
        histogram:
          type: array
          items: {type: integer}
          description: In a finding; tasks in 12 equal steps from 0 to `max`
    Stage:
      type: object
      required: [stage_id, attempt, tasks, duration_ms, run_time_ms, shuffle_read_bytes, shuffle_read_records]
      properties:
        stage_id: {type: integer}
        attempt: {type: integer}
        name: {type: [string, "null"], description: Its call site}
        status: {enum: [running, succeeded, failed]}
        submitted_ms: {type: integer}
        completed_ms: {type: [integer, "null"]}
        tasks: {type: integer, description: "Successful ones, one for each index"}
        planned_tasks: {type: integer}
        running_tasks: {type: integer}
        failed_attempts: {type: integer}
        killed_attempts: {type: integer}
        speculative_attempts: {type: integer}
        duration_ms: {$ref: "#/components/schemas/Quantiles"}
        run_time_ms: {$ref: "#/components/schemas/Quantiles"}
        shuffle_read_bytes: {$ref: "#/components/schemas/Quantiles"}
        shuffle_read_records: {$ref: "#/components/schemas/Quantiles"}
        input_bytes: {$ref: "#/components/schemas/Quantiles"}
        input_records: {$ref: "#/components/schemas/Quantiles"}
        output_bytes: {$ref: "#/components/schemas/Quantiles"}
        output_records: {$ref: "#/components/schemas/Quantiles"}
        shuffle_write_bytes: {$ref: "#/components/schemas/Quantiles"}
        shuffle_write_records: {$ref: "#/components/schemas/Quantiles"}
        memory_spill_bytes: {$ref: "#/components/schemas/Quantiles"}
        disk_spill_bytes: {$ref: "#/components/schemas/Quantiles"}
        gc_time_ms: {$ref: "#/components/schemas/Quantiles"}
        fetch_wait_ms: {$ref: "#/components/schemas/Quantiles"}
        shuffle_read_blocks: {$ref: "#/components/schemas/Quantiles"}
        cpu_time_ms: {$ref: "#/components/schemas/Quantiles"}
    Source:
      type: object
      required: [kind, location, error, listed_ms, lag_ms, logs, waiting, unreadable, errors]
      properties:
        kind: {enum: [folder, history_server]}
        location: {type: string, description: "The path, or the URL without a user or password"}
        error: {type: [string, "null"], description: Why the last look at the source failed}
        listed_ms: {type: [integer, "null"], description: When it was last listed}
        lag_ms: {type: integer, description: All that it showed this long ago is stored or reported as unreadable}
        logs: {type: integer}
        waiting: {type: integer, description: "Logs that are new or have grown, and are yet to be read"}
        unreadable: {type: integer}
        errors:
          type: array
          maxItems: 100
          description: The unreadable logs, the latest to fail first
          items:
            type: object
            required: [log, detail, time_ms]
            properties: {log: {type: string}, detail: {type: string}, time_ms: {type: integer}}
    GatedReport:
      $ref: "#/components/schemas/Report"
      dependentSchemas: {status: {$ref: "#/components/schemas/Gate"}}
    Report:
      type: object
      required: [run, findings]
      properties:
        cures:
          type: array
          description: Only for a run that the Spark plugin reported. What it did for each operator, or why nothing
          items: {$ref: "#/components/schemas/CureOutcome"}
        run:
          type: object
          required: [id, job, app_id, spark_version, complete, warnings, aqe]
          properties:
            id: {type: string}
            job: {type: string}
            app_id: {type: [string, "null"]}
            app_attempt: {type: [string, "null"]}
            app_name: {type: [string, "null"]}
            spark_version: {type: [string, "null"]}
            complete: {type: boolean}
            verdict: {$ref: "#/components/schemas/RunVerdict"}
            outcome: {$ref: "#/components/schemas/RunOutcome"}
            outcome_detail: {type: [string, "null"], description: Why it is not whole}
            input_rows: {type: integer}
            moved_from: {type: string, description: "In an upload's reply: the job that held the run until now"}
            was_known: {const: true, description: "In the reply to an upload of several: it was stored before"}
            kept_by: {type: string, description: "In an upload's reply: the other job that holds the run still"}
            warnings: {type: array, items: {type: string}}
            unjudged_stages:
              type: array
              description: Stages that were large enough for skew, and of which the log cannot tell
              items:
                type: object
                required: [stage_id, reason]
                properties: {stage_id: {type: integer}, reason: {enum: [coalesced, no_plan]}}
            start_ms: {type: integer}
            end_ms: {type: integer}
            stages: {type: integer}
            aqe:
              type: object
              required: [enabled, skew_join_enabled, split_partitions]
              properties:
                enabled: {type: boolean}
                skew_join_enabled: {type: boolean}
                split_partitions: {type: integer}
        findings: {type: array, items: {$ref: "#/components/schemas/Finding"}, description: Worst first}
        even_operators:
          type: array
          description: Those that are no finding but have a task large enough for `max_ratio` to look at
          items:
            type: object
            required: [id, title, peak_ratio]
            properties: {id: {type: string}, title: {type: string}, peak_ratio: {type: number}}
    Finding:
      type: object
      required: [id, stage_id, attempt, cause, severity, ratio, lost_ms, title, summary, join_type, side, keys,
                 null_keys, hot_key_tables, aqe, advice, will_not_help]
      properties:
        id: {type: string, description: The same for one operator of one query in every run}
        cure: {$ref: "#/components/schemas/CureOutcome"}
        former_ids:
          type: array
          items: {type: string}
          description: What release 0.1 may have called it. Empty in a run that it stored, whose `id` still is that.
        where:
          type: object
          description: Its query. Each member is null where the log does not show it.
          required: [description, writes, call_site]
          properties:
            description: {type: [string, "null"], description: With its literals masked}
            writes: {type: [string, "null"], description: A table or folder}
            call_site: {type: [string, "null"], examples: ["main.py:11"]}
        stages:
          type: array
          items: {type: integer}
          maxItems: 100
          description: The stages in which it was skewed, in order; the worst 100 of them
        functions:
          type: array
          items: {type: [string, "null"]}
          description: Of an aggregate or window, with literals masked; null for what the plan does not show
        order:
          type: array
          description: Of a window
          items:
            type: object
            properties:
              by: {type: [string, "null"]}
              descending: {type: boolean}
              nulls_last: {type: boolean}
        stage_id: {type: integer}
        attempt: {type: integer}
        cause: {enum: [join, join_explosion, aggregate, window, write, input, shuffle, slow_task, few_tasks,
                       explode]}
        severity: {enum: [info, low, medium, high]}
        peak_ratio: {type: number, description: The highest ratio in any of its stages; 0 if no task is large enough}
        ratio: {type: number, description: The heaviest task's data over a typical task's}
        lost_ms: {type: integer, description: How much shorter that task would be with an even share}
        title: {type: string}
        summary: {type: string}
        operator: {type: [string, "null"]}
        join_type:
          enum: [inner, left_outer, right_outer, full_outer, left_semi, left_anti, cross, existence, left_single, null]
        side: {enum: [left, right, both, null]}
        keys: {type: array, items: {type: string}, description: "The hot side's columns, without salts"}
        null_keys: {type: boolean}
        salted: {type: boolean}
        has_condition: {type: boolean, description: The join has more than equalities in its ON clause}
        partitions: {type: [integer, "null"]}
        partition: {type: [integer, "null"], description: Null where AQE regrouped the partitions}
        hot_key_tables:
          type: object
          properties:
            left: {type: string}
            right: {type: string}
        sides:
          type: object
          required: [left]
          properties:
            left: {$ref: "#/components/schemas/FindingSide"}
            right: {$ref: "#/components/schemas/FindingSide"}
        unit: {enum: [bytes, rows, ms], description: "Of hot, typical, total and distribution"}
        hot: {type: integer}
        typical: {type: integer}
        total: {type: integer}
        estimated: {type: boolean, description: "The hot task never finished, so its size is inferred"}
        hot_bytes: {type: integer}
        total_bytes: {type: integer}
        distribution: {$ref: "#/components/schemas/Quantiles"}
        task_ms: {type: integer}
        typical_task_ms: {type: integer}
        occurrences: {type: integer, description: Skewed stages that repeat this operator; the worst is shown}
        total_lost_ms: {type: integer, description: Over all of those}
        stage_status: {enum: [running, succeeded, failed]}
        task:
          type: object
          required: [index, state, failures]
          properties:
            index: {type: integer}
            host: {type: [string, "null"]}
            state: {enum: [succeeded, running, out_of_memory, executor_lost, failed, fetch_failed, killed]}
            failure: {enum: [out_of_memory, executor_lost, failed, fetch_failed, null]}
            failures: {type: integer}
            launch_ms: {type: integer}
            disk_spill_bytes: {type: integer}
            gc_time_ms: {type: integer}
        slow_reason: {enum: [gc, fetch_wait, host, output, unexplained]}
        hot_keys:
          type: array
          description: Present once counts are known
          items:
            type: object
            required: [key, rows, partition]
            properties:
              key: {description: "A JSON value, or an array for several columns"}
              rows: {type: integer}
              partition: {type: [integer, "null"]}
              side: {enum: [left, right, both, null]}
              in_hot_task: {type: boolean}
        culprit:
          type: object
          properties:
            summary: {type: [string, "null"]}
            warning: {type: [string, "null"]}
            explained: {type: [number, "null"], description: The share of the hot task's rows that the keys account for}
            key_types: {type: array, items: {type: string}}
            types_inferred: {type: boolean}
        aqe: {$ref: "#/components/schemas/AqeVerdict"}
        advice: {type: array, minItems: 1, items: {$ref: "#/components/schemas/Advice"}, description: Best first}
        will_not_help:
          type: array
          items:
            type: object
            required: [remedy, why]
            properties:
              remedy: {type: string}
              why: {type: string}
    FindingSide:
      type: object
      description: Numbers are 0 where the log does not show them
      properties:
        table: {type: [string, "null"], description: Null unless the rows come from one table}
        input: {enum: [stored, filtered, derived, joined, united, unknown]}
        keys: {type: array, items: {type: string}, description: "For an expression, the first column in it"}
        key_expressions:
          type: array
          items: {type: [string, "null"]}
          description: How each key is computed, with `?` for a literal; null if it is not, or that is unknown
        unknown_keys:
          type: array
          items: {type: string}
          description: The keys whose origin Spark cut from the plan, or that were not understood
        key_types: {type: array, items: {type: [string, "null"]}}
        bytes: {type: integer}
        rows: {type: integer}
        uncompressed_bytes: {type: integer}
        hot_bytes: {type: integer}
        hot_rows: {type: integer}
        typical_bytes: {type: integer}
        typical_rows: {type: integer}
    AqeStatus:
      enum: [handled, disabled, skew_join_disabled, below_threshold, needs_extra_shuffle, too_coarse, unsupported_join,
             unsupported_side, plan_shape, inexact_statistics, not_applicable, unknown]
    AqeVerdict:
      type: object
      required: [status, why, further_obstacles]
      properties:
        status: {$ref: "#/components/schemas/AqeStatus"}
        why: {type: string}
        further_obstacles:
          type: array
          items:
            type: object
            required: [status, why]
            properties:
              status: {$ref: "#/components/schemas/AqeStatus"}
              why: {type: string}
        partition_bytes: {type: integer}
        median_bytes: {type: integer}
        median_is_upper_bound: {type: boolean}
        threshold_bytes: {type: integer}
        factor: {type: number}
        advisory_bytes: {type: integer}
        split_partitions: {type: integer}
        pieces: {type: integer}
    Advice:
      type: object
      required: [strategy, why, settings, startup_settings, expected_task_ms, cost, wrong_if, needs_counts]
      properties:
        strategy:
          enum: [none, enable_aqe, tune_aqe, force_aqe, broadcast, handle_nulls, isolate_broadcast, salt, salt_2d,
                 fix_salt, distinct_keys, pre_aggregate, two_stage_aggregate, rewrite_aggregate, rewrite_window,
                 rebalance, split_input, repartition, speculation, blanket_salt]
        why: {type: string}
        settings: {type: object, additionalProperties: {type: string}}
        startup_settings: {type: array, items: {type: string}, description: Those that spark.conf.set() cannot change}
        expected_task_ms:
          type: [integer, "null"]
          description: The longest task afterwards; null for a rewrite that there is no code for
        cost: {type: string}
        wrong_if: {type: string}
        snippet: {type: string, description: PySpark}
        sql_hint: {type: string, description: 'A hint that does the same in SQL, after comments on where it goes'}
        needs_counts: {type: boolean, description: Its code comes from a plan}
    Remedy:
      enum: [settings, broadcast, rebalance, spread_nulls, distinct_keys, salt, grid, null]
    CureControl:
      enum: [auto, pinned, stopped]
    CureOutcome:
      type: object
      description: What became of one operator in one run
      required: [id, findings, title, status, applied, next, saved_ms, summary]
      properties:
        id: {type: [string, "null"], description: Of its cure; null if the plugin has none for such an operator}
        findings: {type: array, items: {type: string}}
        title: {type: string}
        status:
          description: "`planned`: ready for the next run. `withdrawn`: applied in this run, and judged a mistake"
          enum: [left_alone, planned, applied, withdrawn]
        applied: {$ref: "#/components/schemas/Remedy"}
        next: {$ref: "#/components/schemas/Remedy"}
        saved_ms: {type: [integer, "null"], description: "As in a Cure, over all the operator's executions in this run"}
        summary: {type: string, description: Sentences for people}
    CureTrial:
      type: [object, "null"]
      description: One execution of the operator
      required: [finished, rows, hottest_key_rows, task_ms, fullest_over_mean, query_ms]
      properties:
        finished: {type: boolean}
        rows: {type: integer}
        hottest_key_rows: {type: integer}
        task_ms: {type: integer, description: The longest task}
        fullest_over_mean: {type: [number, "null"], description: In rows}
        query_ms: {type: [integer, "null"], description: The whole query}
    Cure:
      type: object
      required: [id, finding, title, state, why, control, served, remedy, action, order, before, after, applications,
                 saved_ms, total_saved_ms, withdrawn, run, seen_ms]
      properties:
        id: {type: string}
        finding: {type: [string, "null"]}
        title: {type: string}
        state: {enum: [left_alone, planned, working, withdrawn, retired]}
        why: {type: string, description: A sentence on the state}
        control: {$ref: "#/components/schemas/CureControl"}
        served: {type: boolean, description: Whether the job's next run gets it}
        remedy: {$ref: "#/components/schemas/Remedy"}
        action: {type: [string, "null"], description: "What it does, as a clause for people"}
        order: {oneOf: [{$ref: "#/components/schemas/CureOrder"}, {type: "null"}]}
        before: {$ref: "#/components/schemas/CureTrial"}
        after: {$ref: "#/components/schemas/CureTrial"}
        applications: {type: integer, description: The executions that ran with a cure}
        saved_ms:
          type: [integer, "null"]
          description: >
            How much shorter the longest task of `after` was than that of `before`, scaled to the hottest key's rows.
            It is negative if the task was longer, and null unless both finished.
        total_saved_ms: {type: integer}
        withdrawn:
          type: array
          items:
            type: object
            required: [remedy, fault, why, run, may_return]
            properties:
              remedy: {$ref: "#/components/schemas/Remedy"}
              fault: {enum: [no_help, costly, query_failed, declined]}
              why: {type: string}
              run: {type: string}
              may_return: {type: boolean}
        run: {type: string, description: The newest that had the operator}
        seen_ms: {type: integer, description: "When that was, since 1970"}
    CureOrder:
      type: object
      description: A cure as the plugin gets it. docs/plugin-protocol.md describes every member.
      required: [fingerprint, revision, kind]
      properties:
        fingerprint: {type: string}
        revision: {type: string}
        kind: {enum: [settings, broadcast, salt, rebalance]}
    KeyValue:
      description: >
        A JSON value, or an array of them for several columns. Decimals, dates, timestamps, binary (base64), NaN and
        the infinities are strings.
    TypedColumns:
      type: array
      items:
        type: object
        required: [name, type]
        properties:
          name: {type: string}
          type: {type: string, description: "As Spark SQL names it: bigint, decimal(10,2)"}
    CountsAge:
      type: object
      required: [counted_ms, age_ms, stale]
      properties:
        counted_ms: {type: integer, description: "When the counts were posted; for a plan, the older of its two"}
        age_ms: {type: integer}
        stale: {type: boolean, description: Whether the age is past --stale-after-hours}
    Snapshot:
      allOf:
        - $ref: "#/components/schemas/CountsAge"
        - type: object
          required: [name, version, rows, null_rows, listed_keys, top_key_rows]
          properties:
            name: {type: string}
            version: {type: integer}
            rows: {type: integer}
            null_rows: {type: integer, description: With a NULL in any key column}
            listed_keys: {type: integer, description: How many of the hottest keys are kept}
            top_key_rows: {type: integer}
    HotKeyTable:
      allOf:
        - $ref: "#/components/schemas/Snapshot"
        - type: object
          required: [keys, types_inferred, columns, rows_inferred, warnings, head, plans]
          properties:
            keys: {$ref: "#/components/schemas/TypedColumns"}
            types_inferred: {type: boolean}
            columns: {$ref: "#/components/schemas/TypedColumns"}
            rows_inferred: {type: boolean, description: "`rows` is only the sum of the counts that were listed"}
            distinct_keys: {type: integer}
            warnings: {type: array, items: {type: string}}
            head:
              type: array
              description: Most rows first. The NULL key of a single column is not here, but in `null_rows`.
              items:
                type: object
                required: [key, rows]
                properties:
                  key: {$ref: "#/components/schemas/KeyValue"}
                  rows: {type: integer}
            drift:
              type: object
              description: Since the snapshot before, of the keys that have or had a thousandth of the rows
              required: [new, gone, grown, shrunk]
              additionalProperties: {$ref: "#/components/schemas/DriftedKeys"}
            plans:
              type: array
              items: {type: object, required: [name], properties: {name: {type: string}}}
    DriftedKeys:
      type: array
      maxItems: 100
      items:
        type: object
        required: [key, rows, previous_rows]
        properties:
          key: {$ref: "#/components/schemas/KeyValue"}
          rows: {type: integer}
          previous_rows: {type: integer}
    HotKeyRefresh:
      allOf:
        - $ref: "#/components/schemas/HotKeyTable"
        - type: object
          required: [drift]
          properties:
            plans:
              type: array
              items:
                allOf:
                  - $ref: "#/components/schemas/PlanSummary"
                  - type: object
                    required: [changed, previous_version, old_plan]
                    properties:
                      changed: {type: boolean, description: Whether new salts were worth a new version}
                      previous_version: {type: integer}
                      old_plan:
                        description: What the previous version would cost on these counts
                        allOf: [{$ref: "#/components/schemas/PlanLoad"}]
    PlanLoad:
      type: object
      description: A partition's rows are those that it reads, both sides together
      required: [max_partition_rows]
      properties:
        max_partition_rows: {type: integer}
        mean_partition_rows: {type: integer}
        max_partition_output_rows: {type: integer}
        partition_rows: {type: array, items: {type: integer}, description: "Of the 200 fullest, the fullest first"}
    PlanSummary:
      allOf:
        - $ref: "#/components/schemas/CountsAge"
        - type: object
          required: [name, version, strategy, needs_redeploy, reason, created_ms, finding, hot_key_tables,
                     hot_key_count, predicted, unsalted]
          properties:
            name: {type: string}
            version: {type: integer}
            strategy: {type: string}
            needs_redeploy: {type: boolean, description: "Another strategy would now be better, and needs new code"}
            reason: {type: string, enum: [spec, counts], description: What changed to make this version}
            created_ms: {type: integer}
            finding: {type: [string, "null"]}
            job: {type: [string, "null"], description: "Whose finding last filled its spec in, if that is known"}
            run: {type: [string, "null"]}
            hot_key_tables: {type: object, additionalProperties: {type: [string, "null"]}}
            hot_key_count: {type: integer}
            predicted: {$ref: "#/components/schemas/PlanLoad"}
            unsalted: {$ref: "#/components/schemas/PlanLoad"}
    StoredPlan:
      allOf:
        - $ref: "#/components/schemas/PlanSummary"
        - type: object
          required: [operation, partitions, keys, extra_rows, assumptions, warnings, alternatives, hot_keys, spec]
          properties:
            operation: {type: string, enum: [join, aggregate, window]}
            why: {type: string}
            partitions: {type: integer}
            keys: {$ref: "#/components/schemas/TypedColumns"}
            extra_rows: {type: integer}
            broadcast_rows: {type: integer}
            better_strategy: {type: string, description: With `needs_redeploy`}
            assumptions: {type: array, items: {type: string}}
            warnings: {type: array, items: {type: string}}
            alternatives:
              type: array
              items:
                type: object
                required: [strategy]
                properties:
                  strategy: {type: string}
                  unavailable: {type: string, description: Why it cannot be used here}
                  predicted: {$ref: "#/components/schemas/PlanLoad"}
                  extra_rows: {type: integer}
            hot_keys:
              type: array
              items:
                type: object
                required: [key, rows, pieces]
                properties:
                  key: {$ref: "#/components/schemas/KeyValue"}
                  rows: {type: integer}
                  pieces: {type: integer}
            spec: {$ref: "#/components/schemas/Spec"}
    Spec:
      type: object
      description: The query to plan. docs/plans.md describes every field.
      properties:
        finding: {type: string, description: Fills in what that finding's log shows; the other fields override it}
        operation: {type: string, enum: [join, aggregate, window]}
        join_type: {type: string}
        strategy: {type: string}
        partitions: {type: integer}
        target_rows: {type: integer}
        keys: {type: array, items: {}}
        condition: {type: string}
        needs_on: {type: boolean, description: The code must be given the caller's own `on` and `how`}
        left: {$ref: "#/components/schemas/SpecSide"}
        right: {$ref: "#/components/schemas/SpecSide"}
    SpecSide:
      type: object
      properties:
        table: {type: string}
        hot_keys: {type: string, description: The name of a hot-key table}
        rows: {type: integer}
        columns: {$ref: "#/components/schemas/TypedColumns"}
        row_id: {type: array, items: {type: string}}
        tasks: {type: integer, description: How many tasks make the side's rows}
    Salts:
      allOf:
        - $ref: "#/components/schemas/CountsAge"
        - type: object
          required: [name, version, strategy, partitions, signature, hot_keys]
          properties:
            name: {type: string}
            version: {type: integer}
            strategy: {type: string}
            partitions: {type: integer}
            signature: {type: string, description: Code takes salts only from a plan of its own signature}
            hot_keys:
              type: array
              items:
                type: object
                required: [key, salts]
                properties:
                  key: {$ref: "#/components/schemas/KeyValue"}
                  key_text: {type: array, items: {type: [string, "null"]}}
                  left_pieces: {type: integer}
                  right_pieces: {type: integer}
                  salts: {type: array, items: {type: integer}}
    Verdict:
      type: object
      required: [status, equivalent, summary, problems, plan, plain, planned, sample]
      properties:
        status: {type: string, enum: [passed, failed, inconclusive]}
        equivalent: {type: boolean, description: Whether both queries returned the same multiset of rows}
        summary: {type: string, description: A sentence for people}
        validated_ms: {type: integer, description: "When it was stored, since 1970"}
        assumptions: {type: array, items: {type: string}}
        plan:
          type: object
          required: [strategy, partitions]
          properties:
            name: {type: string}
            version: {type: integer}
            strategy: {type: string}
            partitions: {type: integer}
        problems:
          type: array
          items:
            type: object
            required: [code, detail]
            properties:
              code:
                type: string
                enum: [rows_lost, rows_multiplied, constant_salt, pieces_collide, excess_copies, load_worse,
                       unlisted_hot_key, weak_sample]
              detail: {type: string}
              examples:
                type: array
                description: Output rows that the two queries return a different number of times
                items:
                  type: object
                  required: [left, plain, planned]
                  properties:
                    left: {type: [object, "null"], description: "Column names and values; null if it is absent"}
                    right: {type: [object, "null"]}
                    plain: {type: integer}
                    planned: {type: integer}
        plain: {$ref: "#/components/schemas/VerdictLoad"}
        planned: {$ref: "#/components/schemas/VerdictLoad"}
        sample:
          type: object
          required: [left_rows]
          properties:
            left_rows: {type: integer}
            right_rows: {type: integer}
    VerdictLoad:
      type: object
      required: [rows, max_partition_output_rows, max_partition_rows, mean_partition_rows, shuffled_rows]
      properties:
        rows: {type: integer, description: In the result}
        max_partition_output_rows: {type: integer, description: Written by the fullest partition}
        max_partition_rows: {type: integer, description: "Read by the fullest partition, both sides together"}
        mean_partition_rows: {type: integer}
        shuffled_rows: {type: integer, description: Read by all partitions}
        partition_output_rows: {type: array, items: {type: integer}, description: "For up to 10,000 partitions; 2,000 if stored"}
        partition_rows: {type: array, items: {type: integer}, description: "For up to 10,000 partitions; 2,000 if stored"}
