package unskew.cure

import org.apache.spark.sql.catalyst.plans.logical.{BROADCAST, HintInfo, Join, JoinHint, LogicalPlan}
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.execution.adaptive.{LogicalQueryStage, ShuffleQueryStageExec}

import unskew.Guard

/** Applies a broadcast cure once AQE has measured the side, and only if today's size fits. */
final class BroadcastRule(guard: Guard) extends Rule[LogicalPlan] {
  /** Whatever the service allows, a table must fit several times over in the driver and in an executor. */
  private val HeapShare: Int = 16

  override def apply(plan: LogicalPlan): LogicalPlan = guard.attempt("apply a broadcast", plan) {
    plan.transformDown { case join: Join =>
      join.getTagValue(Operator.Tag).flatMap(_.applied) match {
        case Some((_, Remedy.Broadcast(side, maxBytes))) if fits(join.children(side.index), maxBytes) =>
          val hint = Some(HintInfo(Some(BROADCAST)))
          join.copy(hint = if (side == Side.Left) JoinHint(hint, None) else JoinHint(None, hint))
        case _ => join
      }
    }
  }

  private def fits(input: LogicalPlan, maxBytes: Long): Boolean = input match {
    case LogicalQueryStage(_, stage: ShuffleQueryStageExec) if stage.isMaterialized =>
      val context = stage.session.sparkContext
      val driverHeap = Runtime.getRuntime.maxMemory
      val executorHeap =
        if (context.isLocal) driverHeap else context.getConf.getSizeAsBytes("spark.executor.memory", "1g")
      stage.getRuntimeStatistics.sizeInBytes <= Seq(maxBytes, driverHeap / HeapShare, executorHeap / HeapShare).min
    case _ => false
  }
}
