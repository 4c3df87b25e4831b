package unskew.cure

import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.execution.{CoalescedPartitionSpec, ShufflePartitionSpec, SparkPlan}
import org.apache.spark.sql.execution.adaptive.{AQEShuffleReadExec, ShuffleQueryStageExec}
import org.apache.spark.sql.execution.joins.ShuffledJoin
import org.apache.spark.sql.internal.SQLConf

import unskew.Guard

/** AQE packs a split join's cold partitions by the job's advisory size, into tasks that may dwarf the hot key's pieces.
  * This cuts those packs down to the cure's size. Both sides are cut alike, so each partition is still read once. */
final class RepackRule(guard: Guard) extends Rule[SparkPlan] {
  private type Task = Seq[ShufflePartitionSpec]

  override def apply(plan: SparkPlan): SparkPlan = guard.attempt("pack a split join's partitions", plan) {
    plan.transformUp { case tuned @ UnskewTunedExec(settings, join: ShuffledJoin) if join.isSkewJoin =>
      settings.get(SQLConf.ADVISORY_PARTITION_SIZE_IN_BYTES.key).fold[SparkPlan](tuned) { target =>
        tuned.withNewChildren(Seq(repack(join, target.toLong)))
      }
    }
  }

  private def repack(join: ShuffledJoin, target: Long): SparkPlan = {
    val reads = join.collect { case read: AQEShuffleReadExec => read }
    val sizes = reads.map(_.child).collect { case stage: ShuffleQueryStageExec => stage.mapStats }.flatten
    if (sizes.size != 2 || reads.map(_.partitionSpecs.size).distinct.size != 1) join
    else {
      val tasks = reads.map(_.partitionSpecs).transpose.flatMap(cut(_, sizes.map(_.bytesByPartitionId), target))
      join.withNewChildren(join.children.zipWithIndex.map { case (input, side) =>
        input.transformUp { case read: AQEShuffleReadExec => read.copy(partitionSpecs = tasks.map(_(side))) }
      })
    }
  }

  private def cut(task: Task, sizes: Seq[Array[Long]], target: Long): Seq[Task] = task match {
    case Seq(CoalescedPartitionSpec(start, end, _), CoalescedPartitionSpec(otherStart, otherEnd, _))
        if start == otherStart && end == otherEnd =>
      val borders = starts(start until end, partition => sizes.map(_(partition)).sum, target) :+ end
      borders.zip(borders.tail).map { case (from, until) =>
        sizes.map(bytes => CoalescedPartitionSpec(from, until, bytes.slice(from, until).sum))
      }
    case _ => Seq(task)
  }

  /** A partition joins the task before it if that brings the task nearer to the target. */
  private def starts(partitions: Range, size: Int => Long, target: Long): Vector[Int] =
    partitions.tail.foldLeft((Vector(partitions.head), size(partitions.head))) { case ((found, packed), partition) =>
      if (packed + size(partition) / 2 > target) (found :+ partition, size(partition))
      else (found, packed + size(partition))
    }._1
}
