package unskew.count

import org.apache.spark.sql.catalyst.expressions.{Alias, Attribute, AttributeMap, Expression, NamedExpression}
import org.apache.spark.sql.catalyst.expressions.aggregate.{Collect, Partial, PercentileBase}
import org.apache.spark.sql.catalyst.plans.physical.HashPartitioning
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.execution._
import org.apache.spark.sql.execution.aggregate.BaseAggregateExec
import org.apache.spark.sql.execution.exchange.ShuffleExchangeExec
import org.apache.spark.sql.execution.joins.ShuffledJoin

import unskew.{Application, Keys, Mode}

/** Puts a counter under each hash shuffle, and on each input that a join takes with no shuffle of its own. It runs
  * after AQE and other extensions have made their choices, so they see the plan that they would see without it. */
final class CountRule(application: Application) extends ColumnarRule {
  override def postColumnarTransitions: Rule[SparkPlan] = new Rule[SparkPlan] {
    override def apply(plan: SparkPlan): SparkPlan = application.guard.attempt("count a query's keys", plan) {
      if (application.mode == Mode.Off) plan else plan.transformUp(withCounters)
    }
  }

  private val withCounters: PartialFunction[SparkPlan, SparkPlan] = {
    case exchange: ShuffleExchangeExec => exchange.outputPartitioning match {
      case HashPartitioning(keys, partitions) if partitions > 1 =>
        exchange.withNewChildren(Seq(beforeShuffle(exchange.child, keys.filterNot(Keys.isOwn), partitions)))
      case _ => exchange
    }
    case join: ShuffledJoin =>
      join.withNewChildren(join.children.zip(Seq(join.leftKeys, join.rightKeys)).map { case (input, keys) =>
        if (Counters.shuffleInto(input).exists(Counters.keysOf(_).size == keys.size) || keys.exists(Keys.isOwn)) input
        else counted(input, keys, input.conf.numShufflePartitions)
      })
  }

  private def beforeShuffle(plan: SparkPlan, keys: Seq[Expression], partitions: Int): SparkPlan = plan match {
    case project: ProjectExec if Counters.isCureStep(project) =>
      project.mapChildren(beforeShuffle(_, sources(keys, project.projectList), partitions))
    case _ if Counters.isCureStep(plan) => plan.mapChildren(beforeShuffle(_, keys, partitions))
    // Such an aggregate ships a hot key as a few huge rows, so only its input shows the key's weight.
    case aggregate: BaseAggregateExec if gathersValues(aggregate) =>
      aggregate.mapChildren(counted(_, sources(keys, aggregate.groupingExpressions), partitions))
    case _ => counted(plan, keys, partitions)
  }

  /** The keys in terms of the input from which `columns` are computed. */
  private def sources(keys: Seq[Expression], columns: Seq[NamedExpression]): Seq[Expression] = {
    val definitions = AttributeMap(columns.collect { case alias: Alias => alias.toAttribute -> alias.child })
    keys.map(_.transformUp { case column: Attribute => definitions.getOrElse(column, column) })
  }

  private def gathersValues(aggregate: BaseAggregateExec): Boolean = aggregate.aggregateExpressions.exists { call =>
    call.mode == Partial && (call.aggregateFunction.isInstanceOf[Collect[_]] ||
      call.aggregateFunction.isInstanceOf[PercentileBase])
  }

  private def counted(plan: SparkPlan, keys: Seq[Expression], partitions: Int): SparkPlan = {
    val canCount = keys.nonEmpty && !plan.supportsColumnar && !plan.isInstanceOf[UnskewCountExec] &&
      keys.forall(key => key.deterministic && key.references.subsetOf(plan.outputSet) && !hasSubquery(key))
    if (canCount) {
      val tally = new Tally(keys.size, partitions)
      application.context.register(tally)
      UnskewCountExec(keys, plan)(tally, partitions)
    } else plan
  }

  private def hasSubquery(key: Expression): Boolean = key.exists(_.isInstanceOf[ExecSubqueryExpression])
}
