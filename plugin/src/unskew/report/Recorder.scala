package unskew.report

import java.util.Properties

import scala.collection.mutable

import org.apache.spark.{SparkContext, TaskFailedReason}
import org.apache.spark.scheduler._
import org.apache.spark.sql.execution.SQLExecution
import org.apache.spark.sql.execution.ui._
import org.apache.spark.sql.streaming.StreamingQueryListener.QueryTerminatedEvent
import org.apache.spark.sql.unskew.Internals

import unskew.{Guard, Json, Mode}

/** Sorts Spark's events into units of work, and makes reports of them. A unit is forgotten once it has ended and been
  * reported, so a job of any length holds only what is running. */
final class Recorder(context: SparkContext, mode: Mode, courier: Courier, guard: Guard) extends SparkListener {
  import Recorder._

  private val text: EventText = new EventText(context)
  private val units: mutable.LinkedHashSet[Work] = mutable.LinkedHashSet.empty
  private val byExecution: mutable.Map[Long, Work] = mutable.Map.empty
  private val byJob: mutable.Map[Int, Work] = mutable.Map.empty
  private val byStage: mutable.Map[Int, Work] = mutable.Map.empty
  private var heldBytes: Long = 0
  private var sequence: Int = 0
  private var lastReportMs: Long = System.currentTimeMillis()
  private var isUrgent: Boolean = false
  private var hasLoss: Boolean = false
  private var end: Option[String] = None

  override def onOtherEvent(event: SparkListenerEvent): Unit = event match {
    case start: SparkListenerSQLExecutionStart => record(start) {
      val work = start.rootExecutionId.flatMap(byExecution.get).getOrElse(begin())
      byExecution(start.executionId) = work
      work.executions += new Execution(start.executionId, Option(SQLExecution.getQueryExecution(start.executionId)))
      work.open += 1
      Some(work)
    }
    case ended: SparkListenerSQLExecutionEnd => record(ended) {
      val id = ended.executionId
      for (work <- byExecution.get(id); execution <- work.executions.find(_.id == id)) yield {
        execution.query = Internals.queryOf(ended).orElse(execution.query)
        execution.status = if (ended.errorMessage.exists(_.nonEmpty)) "failed" else "succeeded"
        work.matters ||= execution.status == "failed"
        work.open -= 1
        work
      }
    }
    case update: SparkListenerSQLAdaptiveExecutionUpdate => record(update)(byExecution.get(update.executionId))
    case update: SparkListenerSQLAdaptiveSQLMetricUpdates => record(update)(byExecution.get(update.executionId))
    case update: SparkListenerDriverAccumUpdates => record(update)(byExecution.get(update.executionId))
    case ended: QueryTerminatedEvent => record(ended) {
      val work = begin()
      work.matters = true
      Some(work)
    }
    case _ =>
  }

  override def onJobStart(job: SparkListenerJobStart): Unit = record(job) {
    val executionId = executionOf(job.properties)
    val work = executionId.flatMap(byExecution.get).getOrElse(begin())
    work.executions.filter(execution => executionId.contains(execution.id)).foreach(_.hasJobs = true)
    byJob(job.jobId) = work
    job.stageIds.foreach(stage => if (byStage.get(stage).forall(_.open == 0)) byStage(stage) = work)
    job.stageInfos.foreach(stage => Internals.shuffleOf(stage).foreach(work.shuffleOfStage(stage.stageId) = _))
    work.matters = true
    work.open += 1
    Some(work)
  }

  override def onJobEnd(job: SparkListenerJobEnd): Unit = record(job) {
    byJob.remove(job.jobId).map { work =>
      work.open -= 1
      work
    }
  }

  /** A stage that reads an uneven shuffle may be the last thing that the driver does. */
  override def onStageSubmitted(stage: SparkListenerStageSubmitted): Unit = {
    record(stage)(byStage.get(stage.stageInfo.stageId).map { work =>
      work.readShuffles ++= stage.stageInfo.parentIds.flatMap(work.shuffleOfStage.get)
      work.hasNewReader ||= stage.stageInfo.parentIds.nonEmpty
      work
    })
    courier.wake()
  }

  override def onStageCompleted(stage: SparkListenerStageCompleted): Unit =
    record(stage)(byStage.get(stage.stageInfo.stageId))

  override def onTaskStart(task: SparkListenerTaskStart): Unit = record(task)(byStage.get(task.stageId))

  override def onTaskEnd(task: SparkListenerTaskEnd): Unit = record(task) {
    val work = byStage.get(task.stageId)
    task.reason match {
      case failure: TaskFailedReason if failure.countTowardsTaskFailures && work.exists(!_.hasFailedTask) =>
        work.foreach(_.hasFailedTask = true)
        isUrgent = true
        courier.wake()
      case _ =>
    }
    work
  }

  /** Spark waits for its listeners, so `spark.stop()` returns when the run is stored. */
  override def onApplicationEnd(event: SparkListenerApplicationEnd): Unit = guard.attempt("finish its report", ()) {
    try synchronized { end = Some(text.of(event)) } finally courier.finish()
  }

  def noteLoss(): Unit = synchronized { hasLoss = true }

  def dueReport(): Option[Seq[Array[Byte]]] = synchronized {
    val now = System.currentTimeMillis()
    val hasRested = now - lastReportMs >= math.min(sequence * RestPerReportMs, BatchMs)
    if (isUrgent || hasRested) reportOfNews(now) else None
  }

  private def reportOfNews(now: Long): Option[Seq[Array[Byte]]] = {
    val (ended, running) = units.toList.partition(_.open == 0)
    val news = running.filter { work =>
      val hasAged = now - work.reportedMs > math.max(work.reportedMs - work.startedMs, FirstProgressMs)
      work.matters && (isUrgent || hasAged || hasNewSkew(work))
    }
    val isTime = isUrgent || ended.exists(_.finalSurvey.exists(_.uneven.nonEmpty)) || now - lastReportMs > BatchMs
    if (news.nonEmpty || ended.nonEmpty && isTime) Some(report(ended ++ news, None)) else None
  }

  def lastReport(): Seq[Array[Byte]] = synchronized(report(units.toList.filter(_.matters), end))

  private def hasNewSkew(work: Work): Boolean = work.hasNewReader && {
    work.hasNewReader = false
    survey(work).uneven.count(work.readShuffles) > work.reportedUneven
  }

  private def report(chosen: Seq[Work], last: Option[String]): Seq[Array[Byte]] = {
    sequence += 1
    lastReportMs = System.currentTimeMillis()
    isUrgent = false
    val surveys = chosen.map { work =>
      val found = work.finalSurvey.getOrElse(survey(work))
      work.reportedMs = lastReportMs
      work.reportedUneven = found.uneven.count(work.readShuffles)
      found
    }
    val isWhole = !hasLoss && Internals.droppedEvents(context) == 0
    val warnings = if (isWhole) Nil else Seq("The plugin lost some of this run's events.")
    val header = Json.obj("protocol" -> Json.Protocol, "sequence" -> sequence, "mode" -> mode.name,
      "time_ms" -> lastReportMs, "warnings" -> warnings,
      "shuffles" -> surveys.flatMap(_.shuffles), "operators" -> surveys.flatMap(_.operators))
    val events = chosen.flatMap(_.events)
    forget(chosen.filter(_.open == 0).toSet)
    (Work.gzip(header.toString +: text.preamble) +: events) ++ last.map(line => Work.gzip(Seq(line)))
  }

  private def survey(work: Work): Survey =
    guard.attempt("read a query's counts", Survey.Empty)(Survey.of(work.executions.toList))

  private def begin(): Work = {
    val work = new Work(System.currentTimeMillis())
    units += work
    work
  }

  private def record(event: SparkListenerEvent)(place: => Option[Work]): Unit = synchronized {
    guard.attempt("record an event", noteLoss()) {
      for (work <- place) {
        heldBytes -= work.bytes
        work.add(text.of(event))
        if (work.open == 0 && work.finalSurvey.isEmpty) close(work)
        heldBytes += work.bytes
        if (work.open == 0 && !work.matters) forget(Set(work))
        if (heldBytes > MostHeldBytes) shed()
      }
    }
  }

  private def close(work: Work): Unit = {
    work.finalSurvey = Some(if (work.matters) survey(work) else Survey.Empty)
    work.executions.foreach(_.query = None)
    work.pack()
  }

  /** The service has been away for long, or one query has hundreds of thousands of tasks. */
  private def shed(): Unit = {
    hasLoss = true
    val ended = units.filter(_.open == 0).toSet
    forget(if (ended.iterator.map(_.bytes).sum > MostHeldBytes / 2) ended else Set(units.maxBy(_.bytes)))
    guard.warn("dropped some of the run's events, to keep its memory bounded")
  }

  private def forget(gone: Set[Work]): Unit = {
    units --= gone
    byExecution --= gone.flatMap(_.executions.map(_.id))
    byJob --= byJob.keys.filter(job => gone(byJob(job))).toList
    byStage --= byStage.keys.filter(stage => gone(byStage(stage))).toList
    heldBytes = units.iterator.map(_.bytes).sum
  }

  private def executionOf(properties: Properties): Option[Long] =
    Option(properties).flatMap(found => Option(found.getProperty(SQLExecution.EXECUTION_ID_KEY))).map(_.toLong)
}

object Recorder {
  /** Ended units with nothing uneven wait this long for company. */
  private val BatchMs: Long = 10000
  /** Early reports go at once. A stream, which has news all the time, slows down to one report in BatchMs. */
  private val RestPerReportMs: Long = 20
  private val FirstProgressMs: Long = 30000
  /** Compressed, this is some 300,000 tasks. */
  private val MostHeldBytes: Long = 64L << 20
}
