package unskew.cure

import org.apache.spark.sql.catalyst.expressions.Expression
import org.apache.spark.sql.catalyst.trees.TreeNodeTag

/** What the plugin knows of a join or a write. It rides on the logical node, which the physical one links to.
  *
  * @param joinType None for a write
  * @param keys of the left input
  * @param applied the revision of its cure, and what that does */
final case class Operator(fingerprint: String, joinType: Option[String], hasCondition: Boolean, keys: Seq[Expression],
    cannot: Map[String, String], applied: Option[(String, Remedy)] = None, declined: Option[String] = None)

object Operator {
  val Tag: TreeNodeTag[Operator] = TreeNodeTag("unskew.operator")
}
