package unskew.cure

import org.apache.spark.sql.catalyst.expressions.{Expression, ExpressionSet, SubqueryExpression}
import org.apache.spark.sql.catalyst.optimizer.JoinSelectionHelper
import org.apache.spark.sql.catalyst.plans.logical._
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.types.StringType

import unskew.Keys
import unskew.salt.Recomputation

/** What the plugin cannot prove safe for an operator, by the protocol's names, each with the first reason found. */
object Refusals extends JoinSelectionHelper {
  val Salting: Seq[String] = Seq("salt", "salt_left", "salt_right", "spread_nulls")
  private val Broadcasts: Seq[String] = Seq("broadcast_left", "broadcast_right")
  private val Adaptive: Seq[String] = Seq("settings", "rebalance") ++ Broadcasts
  private val All: Seq[String] = Salting ++ Adaptive :+ "distinct_right"

  private final case class Check(fails: Boolean, refuses: Seq[String], why: String)

  def ofJoin(join: EquiJoin, query: LogicalPlan, conf: SQLConf): Map[String, String] = {
    val node = join.node
    val keys = join.leftKeys ++ join.rightKeys
    val general = Seq(
      Check(node.children.forall(_.isStreaming), All, "it joins two streams, whose state a new salt would not find"),
      Check(!node.expressions.forall(_.deterministic), All, "its condition is not deterministic"),
      Check(Side.Both.exists(isBroadcast(join, _, conf)), All, "Spark broadcasts one of its sides"),
      Check(node.children.exists(isRandomAndShared(_, query)), Salting :+ "distinct_right",
        "an input that is not deterministic is used twice, and Spark would no longer reuse its shuffle"),
      Check(!join.testsExistence, Seq("distinct_right"), "it returns the right side's rows"),
      Check(join.testsExistence, Seq("salt_right"), "a left row would be judged once in each piece of the right side"),
      Check(!conf.getConf(SQLConf.SKEW_JOIN_ENABLED), Seq("settings"), "the job turned AQE's skew rule off"),
      Check(!conf.getConf(SQLConf.LOCAL_SHUFFLE_READER_ENABLED), Broadcasts, "the job turned AQE's local reader off"),
      Check(node.hint != JoinHint.NONE, Broadcasts, "the query has a hint of its own"))
    val bySide = Side.Both.flatMap { side =>
      val (salt, reread) = (Seq(s"salt_${side.name}"), join.needsSecondRead(side))
      Seq(
        Check(isRepartitioned(join.input(side), join.keys(side)), salt,
          s"the query repartitions the ${side.name} input by the key itself"),
        Check(reread && !node.children.forall(Recomputation.keepsRows), salt,
          "its extra condition needs a second read of inputs that may not give the same rows twice"),
        Check(reread && !join.read(side.other).forall(column => Keys.isPlain(column.dataType)), salt,
          "its extra condition reads a collated or nested column"),
        Check(!canBuild(join, side), Seq(s"broadcast_${side.name}"), "this type of join cannot broadcast that side"))
    }
    reasons(general ++ common(node, keys, conf) ++ bySide) - "rebalance"
  }

  def ofWrite(write: Write, conf: SQLConf): Map[String, String] = reasons(Seq(
    Check(!write.isByFolder, All, "the query asks for this partitioning, and its files would show another"),
    Check(write.node.optNumPartitions.nonEmpty, All, "the query asks for this number of partitions"),
    Check(write.isSorted, All, "the query asks for an order within its files"),
    Check(!write.keys.forall(_.deterministic), All, "its keys are not deterministic"),
    Check(true, Broadcasts ++ Seq("settings", "salt_right", "distinct_right"), "it is a write"),
    Check(!conf.getConf(SQLConf.ADAPTIVE_OPTIMIZE_SKEWS_IN_REBALANCE_PARTITIONS_ENABLED), Seq("rebalance"),
      "the job turned AQE's splitting of rebalances off")
  ) ++ common(write.node, write.keys, conf))

  private def common(node: LogicalPlan, keys: Seq[Expression], conf: SQLConf): Seq[Check] = Seq(
    Check(!conf.adaptiveExecutionEnabled || node.isStreaming, Adaptive, "AQE is off"),
    Check(keys.exists(key => !Keys.isPlain(key.dataType) || key.exists(isCollated)), Salting,
      "equal keys of its type, such as collated text or a struct, need not have equal bytes"),
    Check(keys.exists(SubqueryExpression.hasSubquery), Salting :+ "distinct_right", "a key holds a subquery"))

  private def reasons(checks: Seq[Check]): Map[String, String] =
    checks.filter(_.fails).reverse.flatMap(check => check.refuses.map(_ -> check.why)).toMap

  private def isRandomAndShared(input: LogicalPlan, query: LogicalPlan): Boolean = !input.deterministic && {
    val alike = query.collectWithSubqueries { case other if other.sameResult(input) => other }
    // A projection that only renames has the same result as its input, and is not another use.
    alike.count(!_.children.exists(_.sameResult(input))) > 1
  }

  private def isCollated(value: Expression): Boolean =
    value.dataType.isInstanceOf[StringType] && value.dataType != StringType

  private def canBuild(join: EquiJoin, side: Side): Boolean =
    if (side == Side.Left) canBuildBroadcastLeft(join.node.joinType) else canBuildBroadcastRight(join.node.joinType)

  private def isBroadcast(join: EquiJoin, side: Side, conf: SQLConf): Boolean = {
    val hint = join.node.hint
    val isAsked = if (side == Side.Left) hintToBroadcastLeft(hint) else hintToBroadcastRight(hint)
    canBuild(join, side) && (isAsked || hint == JoinHint.NONE && canBroadcastBySize(join.input(side), conf))
  }

  private def isRepartitioned(input: LogicalPlan, keys: Seq[Expression]): Boolean = input match {
    case _: Project | _: Filter | _: Sort => isRepartitioned(input.children.head, keys)
    case repartition: RepartitionByExpression => ExpressionSet(repartition.partitionExpressions) == ExpressionSet(keys)
    case _ => false
  }
}
