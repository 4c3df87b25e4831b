package unskew.count

import org.apache.spark.sql.catalyst.expressions.Expression
import org.apache.spark.sql.catalyst.plans.physical.HashPartitioning
import org.apache.spark.sql.execution._
import org.apache.spark.sql.execution.adaptive.{AQEShuffleReadExec, QueryStageExec}
import org.apache.spark.sql.execution.aggregate.BaseAggregateExec
import org.apache.spark.sql.execution.exchange.{BroadcastExchangeExec, ReusedExchangeExec, ShuffleExchangeExec}

import unskew.Keys

/** Finds the way between an operator, its shuffle and its counter in a physical plan. */
object Counters {
  /** The shuffle whose rows `input` gives, at most sorted or broadcast. */
  def shuffleInto(input: SparkPlan): Option[ShuffleExchangeExec] = input match {
    case exchange: ShuffleExchangeExec => Some(exchange)
    case stage: QueryStageExec => shuffleInto(stage.plan)
    case reused: ReusedExchangeExec => shuffleInto(reused.child)
    case _: SortExec | _: AQEShuffleReadExec | _: BroadcastExchangeExec => shuffleInto(input.children.head)
    case _ if isWrapper(input) => shuffleInto(input.children.head)
    case _ => None
  }

  def keysOf(exchange: ShuffleExchangeExec): Seq[Expression] = exchange.outputPartitioning match {
    case hashed: HashPartitioning => hashed.expressions
    case _ => Nil
  }

  /** The counter that gives `plan` its rows. */
  def at(plan: SparkPlan): Option[UnskewCountExec] = plan match {
    case counter: UnskewCountExec => Some(counter)
    case _ if isWrapper(plan) || isCureStep(plan) => at(plan.children.head)
    case _ => None
  }

  /** The counter on the input of `plan`, if that is an aggregate. */
  def beforeAggregate(plan: SparkPlan): Option[UnskewCountExec] = plan match {
    case aggregate: BaseAggregateExec => at(aggregate.child)
    case _ if isWrapper(plan) => beforeAggregate(plan.children.head)
    case _ => None
  }

  /** Whether this step salts, copies or drops an input's rows for a cure. Rows are counted before it. */
  def isCureStep(plan: SparkPlan): Boolean = plan match {
    case _: ProjectExec | _: GenerateExec | _: FilterExec => plan.output.exists(Keys.isOwn)
    case _ => false
  }

  private def isWrapper(plan: SparkPlan): Boolean =
    plan.isInstanceOf[WholeStageCodegenExec] || plan.isInstanceOf[InputAdapter]
}
