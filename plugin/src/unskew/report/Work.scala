package unskew.report

import java.io.ByteArrayOutputStream
import java.nio.charset.StandardCharsets.UTF_8
import java.util.zip.GZIPOutputStream

import scala.collection.mutable

import org.apache.spark.sql.execution.QueryExecution

/** One SQL execution. Its `query` is let go once its unit has ended. */
final class Execution(val id: Long, var query: Option[QueryExecution]) {
  var status: String = "running"
  var hasJobs: Boolean = false
}

/** The protocol's unit: a root execution with all that is nested in it, or a job outside any. */
final class Work(val startedMs: Long) {
  val executions: mutable.Buffer[Execution] = mutable.Buffer.empty
  /** Its executions and jobs that have not ended. */
  var open: Int = 0
  /** It ran a job or failed. Other statements, such as SET, are not reported. */
  var matters: Boolean = false
  var hasFailedTask: Boolean = false
  /** By the ids that Spark's scheduler gives shuffles. */
  val shuffleOfStage: mutable.Map[Int, Int] = mutable.Map.empty
  val readShuffles: mutable.Set[Int] = mutable.Set.empty
  var hasNewReader: Boolean = false
  var reportedMs: Long = startedMs
  var reportedUneven: Int = 0
  var finalSurvey: Option[Survey] = None

  private val packed: mutable.Buffer[Array[Byte]] = mutable.Buffer.empty
  private val lines: mutable.Buffer[String] = mutable.Buffer.empty
  private var packedBytes: Long = 0
  private var lineBytes: Long = 0

  def bytes: Long = packedBytes + lineBytes

  def add(line: String): Unit = {
    lines += line
    lineBytes += line.length
    if (lineBytes > Work.BatchBytes) pack()
  }

  /** Its events so far, as gzip members. */
  def events: Seq[Array[Byte]] = {
    pack()
    packed.toList
  }

  def pack(): Unit = if (lines.nonEmpty) {
    packed += Work.gzip(lines)
    packedBytes += packed.last.length
    lines.clear()
    lineBytes = 0
  }
}

object Work {
  /** Enough for gzip to find its repeats. */
  private val BatchBytes: Int = 256 << 10

  def gzip(lines: Iterable[String]): Array[Byte] = {
    val bytes = new ByteArrayOutputStream
    val stream = new GZIPOutputStream(bytes)
    lines.foreach(line => stream.write((line + "\n").getBytes(UTF_8)))
    stream.close()
    bytes.toByteArray
  }
}
