package unskew.salt

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.plans.logical.{Filter, Generate, LogicalPlan, Project}
import org.apache.spark.sql.types.{IntegerType, LongType}

import unskew.Keys
import unskew.cure.{HotKey, Side}

/** An input with its salt. It has a `role` if a row may go to several cells. */
final case class Salted(plan: LogicalPlan, salt: Attribute, role: Option[Attribute])

/** One input of an operator. `original` is the input before any cure within it, of which more can be proved. */
final case class Input(side: Side, plan: LogicalPlan, original: LogicalPlan, keys: Seq[Expression]) {
  /** Salts its rows. With `showsKeys`, the first piece of a listed key gets a row whenever the key occurs at all. */
  def salted(hotKeys: Vector[HotKey], spreadNulls: Boolean, showsKeys: Boolean, primaries: Boolean): Salted = {
    // Turns are the cheapest and evenest way, and are safe if a retry has the same order or order cannot matter.
    val inTurn = Recomputation.keepsOrder(original) || holdsOnlyKeys && (keys.size == 1 || !spreadNulls)
    val routing = Routing(side, table(hotKeys), spreadNulls, inTurn, showsKeys, primaries)
    val several = routing.witnesses || hotKeys.exists(_.pieces(side.other) > 1)
    val route = Route(keys, if (inTurn) Literal(0L) else rowHash, routing, several)
    if (several) {
      val cells = Alias(route, s"${Keys.OwnPrefix}cells")()
      val (salt, role) = (column("salt"), column("role"))
      val routed = Project(plan.output :+ cells, plan)
      val dropped = Seq(routed.output.size - 1)
      val copied = Generate(Inline(cells.toAttribute), dropped, outer = false, None, Seq(salt, role), routed)
      Salted(copied, salt, Some(role))
    } else {
      val salt = Alias(route, s"${Keys.OwnPrefix}salt")()
      Salted(Project(plan.output :+ salt, plan), salt.toAttribute, None)
    }
  }

  /** Drops most rows that repeat another in the keys and in `read`. Each task keeps one of each at least. */
  def withoutRepeats(read: Seq[Attribute]): Input = {
    val repeats = Alias(Repeats(keys ++ read), s"${Keys.OwnPrefix}repeats")()
    val kept = Filter(Not(repeats.toAttribute), Project(plan.output :+ repeats, plan))
    copy(plan = kept)
  }

  private def column(name: String): Attribute =
    AttributeReference(Keys.OwnPrefix + name, IntegerType, nullable = false)()

  private def table(hotKeys: Vector[HotKey]): Vector[(UnsafeRow, HotKey)] = {
    val types = keys.map(_.dataType)
    val toBytes = UnsafeProjection.create(types.toArray)
    val entries = hotKeys.map(hot => toBytes(Keys.read(hot.key, types)).copy() -> hot)
    require(entries.toMap.size == entries.size, "a key is listed twice")
    entries
  }

  /** Whether all rows of a key are alike, as under count(*). */
  private def holdsOnlyKeys: Boolean = original.outputSet.subsetOf(AttributeSet(keys.flatMap {
    case column: Attribute => Some(column)
    case widened: Cast if widened.dataType == LongType && widened.child.dataType == IntegerType =>
      Some(widened.child).collect { case column: Attribute => column }
    case _ => None
  }))

  private def rowHash: Expression = {
    val stable = Recomputation.stableColumns(original)
    val columns = original.output.filter(column => stable.contains(column) && Keys.isPlain(column.dataType))
    if (columns.isEmpty) Literal(0L) else new XxHash64(columns)
  }
}
