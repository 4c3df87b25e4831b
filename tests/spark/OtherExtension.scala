package other

import org.apache.spark.sql.SparkSessionExtensions
import org.apache.spark.sql.catalyst.expressions.Literal
import org.apache.spark.sql.catalyst.optimizer.BuildRight
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.execution.{ColumnarRule, SortExec, SparkPlan}
import org.apache.spark.sql.execution.joins.{ShuffledHashJoinExec, SortMergeJoinExec}

/** Another vendor's extension. It marks the result, overwrites the optimiser's last list, and plans hash joins. */
final class Extension extends (SparkSessionExtensions => Unit) {
  override def apply(extensions: SparkSessionExtensions): Unit = {
    extensions.injectOptimizerRule(_ => new Replace("early", "optimised"))
    extensions.injectCheckRule { session => _ =>
      session.experimental.extraOptimizations = Seq(new Replace("late", "extra"))
    }
    extensions.injectColumnar(_ => new ColumnarRule {
      override def preColumnarTransitions: Rule[SparkPlan] = HashJoins
    })
  }
}

final class Replace(from: String, to: String) extends Rule[LogicalPlan] {
  override def apply(plan: LogicalPlan): LogicalPlan =
    plan.transformAllExpressions { case literal: Literal if literal == Literal(from) => Literal(to) }
}

object HashJoins extends Rule[SparkPlan] {
  override def apply(plan: SparkPlan): SparkPlan = plan.transformUp {
    case SortMergeJoinExec(leftKeys, rightKeys, joinType, condition, left: SortExec, right: SortExec, isSkewJoin) =>
      ShuffledHashJoinExec(leftKeys, rightKeys, joinType, BuildRight, condition, left.child, right.child, isSkewJoin)
  }
}
