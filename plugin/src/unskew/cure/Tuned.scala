package unskew.cure

import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.{Attribute, AttributeSet}
import org.apache.spark.sql.catalyst.expressions.codegen.{CodegenContext, ExprCode}
import org.apache.spark.sql.catalyst.plans.logical.{LogicalPlan, UnaryNode}
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.execution.{CodegenSupport, SparkPlan, SparkStrategy, UnaryExecNode}
import org.apache.spark.sql.execution.adaptive.{AQEShuffleReadExec, OptimizeSkewedJoin}
import org.apache.spark.sql.execution.exchange.EnsureRequirements
import org.apache.spark.sql.execution.joins.{ShuffledHashJoinExec, ShuffledJoin, SortMergeJoinExec}
import org.apache.spark.sql.internal.SQLConf

import unskew.Guard

/** AQE's skew settings for the one join below. They travel in the plan, so no other query can see them. */
final case class Tuned(settings: Map[String, String], child: LogicalPlan) extends UnaryNode {
  override def output: Seq[Attribute] = child.output
  override protected def withNewChildInternal(newChild: LogicalPlan): LogicalPlan = copy(child = newChild)
}

object TunedStrategy extends SparkStrategy {
  override def apply(plan: LogicalPlan): Seq[SparkPlan] = plan match {
    case Tuned(settings, child) => Seq(UnskewTunedExec(settings, planLater(child)))
    case _ => Nil
  }
}

/** Passes the join's rows on but not its partitioning. So nothing comes to rely on that, and a split is always free. */
final case class UnskewTunedExec(settings: Map[String, String], child: SparkPlan)
    extends UnaryExecNode with CodegenSupport {
  override def output: Seq[Attribute] = child.output
  override def simpleString(maxFields: Int): String = nodeName
  override protected def withNewChildInternal(newChild: SparkPlan): SparkPlan = copy(child = newChild)
  override protected def doExecute(): RDD[InternalRow] = child.execute()

  override def usedInputs: AttributeSet = AttributeSet.empty
  override def inputRDDs(): Seq[RDD[InternalRow]] = child.asInstanceOf[CodegenSupport].inputRDDs()
  override protected def doProduce(ctx: CodegenContext): String = child.asInstanceOf[CodegenSupport].produce(ctx, this)
  override def doConsume(ctx: CodegenContext, input: Seq[ExprCode], row: ExprCode): String = consume(ctx, input)
}

/** Runs Spark's own skew rule again on each tuned join, under that join's settings. */
final class SplitRule(guard: Guard) extends Rule[SparkPlan] {
  override def apply(plan: SparkPlan): SparkPlan = guard.attempt("apply AQE's settings", plan) {
    plan.transformUp { case tuned @ UnskewTunedExec(settings, join: ShuffledJoin) =>
      val own = conf.clone()
      settings.foreach { case (name, value) => own.setConfString(name, value) }
      own.setConf(SQLConf.ADAPTIVE_FORCE_OPTIMIZE_SKEWED_JOIN, false)
      SQLConf.withExistingConf(own)(OptimizeSkewedJoin(EnsureRequirements()).apply(unsplit(join))) match {
        case split: ShuffledJoin if split.isSkewJoin => tuned.withNewChildren(Seq(split))
        case _ => tuned
      }
    }
  }

  /** Takes back a split that was made under the job's settings. */
  private def unsplit(join: ShuffledJoin): SparkPlan = if (!join.isSkewJoin) join else join.transformDown {
    case merge: SortMergeJoinExec => merge.copy(isSkewJoin = false)
    case hash: ShuffledHashJoinExec => hash.copy(isSkewJoin = false)
    case read: AQEShuffleReadExec => read.child
  }
}
