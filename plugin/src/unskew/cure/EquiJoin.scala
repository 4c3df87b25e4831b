package unskew.cure

import org.apache.spark.sql.catalyst.expressions.{Attribute, Expression}
import org.apache.spark.sql.catalyst.planning.ExtractEquiJoinKeys
import org.apache.spark.sql.catalyst.plans._
import org.apache.spark.sql.catalyst.plans.logical.{Join, LogicalPlan}

/** A join on equal keys, as Spark's planner will see it. `<=>` has become two keys that are never NULL, so a NULL in
  * any key matches nothing. `extra` is the rest of its condition. */
final case class EquiJoin(node: Join, typeName: String, leftKeys: Seq[Expression], rightKeys: Seq[Expression],
    extra: Option[Expression]) {
  def input(side: Side): LogicalPlan = node.children(side.index)

  def keys(side: Side): Seq[Expression] = if (side == Side.Left) leftKeys else rightKeys

  /** The columns of this side that `extra` reads. */
  def read(side: Side): Seq[Attribute] =
    input(side).output.filter(column => extra.exists(_.references.contains(column)))

  /** Whether it only asks if a left row has a match. */
  def testsExistence: Boolean = LeftExistence.unapply(node.joinType).nonEmpty

  /** Whether it is an outer join that returns this side's unmatched rows. */
  def pads(side: Side): Boolean =
    node.joinType == FullOuter || node.joinType == (if (side == Side.Left) LeftOuter else RightOuter)

  /** Whether cutting this side leaves no one cell that can tell if a row of the other side is unmatched. */
  def needsSecondRead(cut: Side): Boolean = pads(cut.other) && read(cut).nonEmpty
}

object EquiJoin {
  def of(plan: LogicalPlan): Option[EquiJoin] = plan match {
    case join @ ExtractEquiJoinKeys(joinType, leftKeys, rightKeys, extra, _, _, _, _) =>
      nameOf(joinType).map(EquiJoin(join, _, leftKeys, rightKeys, extra))
    case _ => None
  }

  private def nameOf(joinType: JoinType): Option[String] = Some(joinType).collect {
    case _: InnerLike => "inner"
    case LeftOuter => "left_outer"
    case RightOuter => "right_outer"
    case FullOuter => "full_outer"
    case LeftSemi => "left_semi"
    case LeftAnti => "left_anti"
    case _: ExistenceJoin => "existence"
  }
}
