package unskew.count

import java.nio.ByteBuffer

import scala.collection.mutable

import org.apache.spark.TaskContext
import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.expressions.UnsafeRow
import org.apache.spark.util.AccumulatorV2

/** Of one `part` of the counted rows, which as a rule is a task. `keys` holds, the rows, length and bytes of each. */
final case class TaskCounts(execution: Long, part: Int, rows: Long, keys: Array[Byte])

final case class Counts(execution: Long, rows: Long, keys: Map[UnsafeRow, Long])

/** Sums a stage's counts on the driver. Only the first success of each task counts, so retries and speculative copies
  * add nothing. It has no name, which keeps it out of the event log and the UI. */
final class Tally(columns: Int, partitions: Int) extends AccumulatorV2[TaskCounts, Option[Counts]] {
  /** Set on the executor as the task ends. Under `coalesce`, a task has several parts. */
  @volatile private var own: List[TaskCounts] = Nil

  @transient @volatile private var source: RDD[_] = _
  @transient private lazy val counted: mutable.BitSet = mutable.BitSet.empty
  @transient private lazy val keys: mutable.Map[UnsafeRow, Long] = mutable.HashMap.empty
  private var rows: Long = 0
  private var execution: Long = -1

  def expect(parts: RDD[_]): Unit = source = parts

  /** For the running task. Generated code calls this. */
  def newSampler(part: Int): Sampler = {
    val task = TaskContext.get()
    val sampler = new Sampler(partitions, part, task)
    task.addTaskCompletionListener[Unit](_ => add(sampler.counts))
    sampler
  }

  override def add(counts: TaskCounts): Unit = own ::= counts

  override def merge(other: AccumulatorV2[TaskCounts, Option[Counts]]): Unit =
    other.asInstanceOf[Tally].own.foreach(sum)

  private def sum(counts: TaskCounts): Unit = synchronized {
    if (counted.add(counts.part)) {
      rows += counts.rows
      val packed = ByteBuffer.wrap(counts.keys)
      while (packed.hasRemaining) {
        val keyRows = packed.getLong()
        val bytes = new Array[Byte](packed.getInt())
        packed.get(bytes)
        val key = new UnsafeRow(columns)
        key.pointTo(bytes, bytes.length)
        keys(key) = keys.getOrElse(key, 0L) + keyRows
      }
      if (keys.size > 2 * Tally.KeptKeys) keys --= keys.toSeq.sortBy(-_._2).drop(Tally.KeptKeys).map(_._1)
      execution = counts.execution
    }
  }

  /** None until every part has been counted. */
  override def value: Option[Counts] = synchronized {
    if (counted.nonEmpty && counted.size == source.getNumPartitions) Some(Counts(execution, rows, keys.toMap)) else None
  }

  override def isZero: Boolean = own.isEmpty

  override def copy(): Tally = {
    val copied = new Tally(columns, partitions)
    copied.own = own
    copied
  }

  override def reset(): Unit = own = Nil
}

object Tally {
  /** Four times as many as are reported. */
  private val KeptKeys: Int = 4000
}
