package unskew.salt

import org.apache.spark.sql.catalyst.expressions.Literal
import org.apache.spark.sql.catalyst.plans.physical.HashPartitioning
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.execution.{CoalescedPartitionSpec, ColumnarRule, SortExec, SparkPlan}
import org.apache.spark.sql.execution.adaptive.AQEShuffleReadExec
import org.apache.spark.sql.execution.joins.SortMergeJoinExec

import unskew.{Guard, Keys}
import unskew.count.Counters
import unskew.cure.{HotKey, Operator, Remedy}

/** Leaves the salt out of a join's sort where that changes no order: Spark has a radix sort for one key, but not for
  * two, and the slower sort is most of what salting costs.
  *
  * If no task gets two salts of one key, rows in order of key are in order of key and salt. That is checked here with
  * Spark's own hash and AQE's final tasks. The salts of NULL keys are out of order, but a join never compares those. */
final class SortRule(guard: Guard) extends ColumnarRule {
  override def postColumnarTransitions: Rule[SparkPlan] = new Rule[SparkPlan] {
    override def apply(plan: SparkPlan): SparkPlan = guard.attempt("speed up a sort", plan) {
      plan.transformUp { case join: SortMergeJoinExec =>
        join.logicalLink.flatMap(_.getTagValue(Operator.Tag)).flatMap(_.applied) match {
          case Some((_, remedy: Remedy.Salt)) => join.mapChildren(byKeyAlone(_, remedy.hotKeys))
          case _ => join
        }
      }
    }
  }

  private def byKeyAlone(input: SparkPlan, hotKeys: Seq[HotKey]): SparkPlan = input match {
    case sort @ SortExec(Seq(key, salt), _, rows, _) if Keys.isOwn(salt.child) && keepsSaltsApart(rows, hotKeys) =>
      sort.copy(sortOrder = Seq(key))
    case _ => input
  }

  private def keepsSaltsApart(input: SparkPlan, hotKeys: Seq[HotKey]): Boolean =
    (Counters.shuffleInto(input).map(_.outputPartitioning), taskOfPartition(input)) match {
      case (Some(HashPartitioning(Seq(key, salt), partitions)), Some(taskOf)) if Keys.isOwn(salt) =>
        hotKeys.forall { hot =>
          val value = Literal(Keys.read(hot.key, Seq(key.dataType)).get(0, key.dataType), key.dataType)
          val placed = hot.salts.map(salt => HashPartitioning(Seq(value, Literal(salt)), partitions))
          val tasks = placed.map(_.partitionIdExpression.eval().asInstanceOf[Int]).map(taskOf)
          tasks.distinct.size == tasks.size
        }
      case _ => false
    }

  /** A task is named by its first partition. None if AQE reads the shuffle in some other way than by ranges of them. */
  private def taskOfPartition(input: SparkPlan): Option[Int => Int] = input match {
    case read: AQEShuffleReadExec =>
      val ranges = read.partitionSpecs.collect { case CoalescedPartitionSpec(start, end, _) => start until end }
      val firsts = ranges.flatMap(range => range.map(_ -> range.start))
      if (ranges.size == read.partitionSpecs.size) Some(firsts.toMap.withDefault(identity)) else None
    case _ => Some(identity)
  }
}
