package unskew.report

import java.util.regex.Pattern

import scala.util.matching.Regex

import com.fasterxml.jackson.databind.JsonNode
import com.fasterxml.jackson.databind.node.ObjectNode
import org.apache.spark.{SPARK_VERSION, SparkContext}
import org.apache.spark.scheduler.SparkListenerEvent
import org.apache.spark.sql.unskew.Internals

import unskew.Json

/** Spark's events as lines of an event log, less the settings and free text that the service has no use for. */
final class EventText(context: SparkContext) {
  import EventText._

  /** The events that opened the log before the plugin was loaded. */
  private val opening: Seq[String] = Seq(
    Json.obj("Event" -> "SparkListenerLogStart", "Spark Version" -> SPARK_VERSION),
    Json.obj("Event" -> "SparkListenerEnvironmentUpdate", "Spark Properties" -> context.getConf.getAll.toMap),
    Json.obj(Seq("Event" -> "SparkListenerApplicationStart", "App Name" -> context.appName,
      "App ID" -> context.applicationId, "Timestamp" -> context.startTime) ++
      context.applicationAttemptId.map("App Attempt ID" -> _): _*)
  ).map(line)

  def preamble: Seq[String] = opening ++ Internals.executors(context).filter(_.totalCores > 0).map { executor =>
    Json.obj("Event" -> "SparkListenerExecutorAdded", "Timestamp" -> executor.addTime.getTime,
      "Executor ID" -> executor.id, "Executor Info" -> Map("Total Cores" -> executor.totalCores)).toString
  }

  def of(event: SparkListenerEvent): String = line(Json.mapper.readTree(Internals.eventJson(event)))

  private def line(event: JsonNode): String = {
    trim(event)
    event.toString
  }

  private def trim(node: JsonNode): Unit = node match {
    case members: ObjectNode => names(members).foreach(name => trimMember(members, name, members.get(name)))
    case _ => node.forEach(trim(_))
  }

  private def trimMember(parent: ObjectNode, name: String, value: JsonNode): Any = (name, value) match {
    case _ if Unused(name) => parent.remove(name)
    case ("Properties" | "Spark Properties" | "modifiedConfigs", settings: ObjectNode) =>
      names(settings).filterNot(setting => isNeeded(setting, settings.get(setting).asText)).foreach(settings.remove)
    case ("Accumulables", _) =>
      val metrics = parent.putArray(name)
      Json.items(value).filter(_.path("Metadata").asText == "sql").foreach(metrics.add)
    case ("Failure Reason" | "errorMessage" | "exception" | "Message", _) if value.isTextual && value.asText.nonEmpty =>
      parent.put(name, gist(value.asText.take(HeadOfError)))
    case ("Task End Reason", reason: ObjectNode) if reason.size > 1 =>
      val description = gist(reason.toString)
      reason.retain("Reason", "Exit Caused By App").put("Description", description)
    case _ => trim(value)
  }

  /** An error's text may quote rows, so only the phrases go by which the service tells errors apart. */
  private def gist(error: String): String = ("failed" +: Telling.findAllIn(error).toSeq.distinct).mkString(": ")

  private def isNeeded(name: String, value: String): Boolean = NamedSettings(name) ||
    TuningSettings.matcher(name).matches && Quantity.matcher(value).matches &&
    !Internals.isSecret(context, name, value)

  private def names(members: ObjectNode): Seq[String] = {
    val found = Seq.newBuilder[String]
    members.fieldNames.forEachRemaining(name => found += name)
    found.result()
  }
}

object EventText {
  private val Unused: Set[String] = Set("physicalPlanDescription", "RDD Info", "Details", "Stack Trace", "jobTags",
    "jobGroupId", "Updated Blocks", "PushedFilters", "DataFilters", "PartitionFilters")
  private val NamedSettings: Set[String] = Set("spark.app.id", "spark.app.name", "spark.app.startTime",
    "spark.job.description", "callSite.short", "spark.unskew.job", "sql.streaming.queryId", "spark.databricks.job.id",
    "spark.databricks.clusterUsageTags.clusterName")
  private val TuningSettings: Pattern = Pattern.compile("spark[.](sql[.](?!catalog[.]).*|shuffle[.].*|" +
    "speculation.*|default[.]parallelism|(driver|executor)[.](memory|cores|instances)|task[.]cpus)")
  private val Quantity: Pattern = Pattern.compile("(?i)\\s*(true|false|-?[0-9.]+(e-?[0-9]+)?\\s*[a-z]{0,3})\\s*")
  private val HeadOfError: Int = 300
  private val Telling: Regex = ("OutOfMemory|MemoryError|OOM|memory limit|Adaptive query execution has replanned|" +
    " cancelled|due to stage failure|(Interrupted(IO)?|ClosedByInterrupt)Exception|" +
    "\\[[A-Z_]+_(NOT_FOUND|EXISTS?|DELTA_TABLE)]").r
}
