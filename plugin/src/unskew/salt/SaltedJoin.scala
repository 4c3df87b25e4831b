package unskew.salt

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.aggregate.Max
import org.apache.spark.sql.catalyst.plans.{ExistenceJoin, JoinType}
import org.apache.spark.sql.catalyst.plans.logical._
import org.apache.spark.sql.types.{BooleanType, DoubleType, FloatType, StringType}

import unskew.Keys
import unskew.cure.{EquiJoin, Remedy, Side}

/** Adds a salt to a join's own keys and condition. docs/plugin.md shows why the rows are the same for any table.
  * `current` is the join over its inputs as they are now, perhaps with cures of their own. */
final class SaltedJoin(join: EquiJoin, current: Join, remedy: Remedy.Salt) {
  require(remedy.hotKeys.forall(_.key.forall(_.nonEmpty)), "a join's hot key holds a NULL")

  private def input(side: Side): Input = {
    val whole = Input(side, current.children(side.index), join.input(side), join.keys(side))
    if (side == Side.Right && remedy.distinctRight) whole.withoutRepeats(join.read(side)) else whole
  }

  /** Whether copies of this side's rows could each be returned as unmatched. */
  private def padsCopies(side: Side): Boolean = join.pads(side) && remedy.cuts(side.other)

  private def isReadAgain(side: Side): Boolean = padsCopies(side) && join.needsSecondRead(side.other)

  def plan: LogicalPlan =
    if (remedy.hotKeys.isEmpty && !remedy.spreadNulls) current.withNewChildren(Side.Both.map(input(_).plan))
    else Side.Both.filter(isReadAgain).map(unmatched) match {
      case Seq() => salted
      case others => Union(salted +: others)
    }

  private def salted: LogicalPlan = {
    val sides = Side.Both.map { side =>
      val showsKeys = padsCopies(side.other) && !isReadAgain(side.other)
      val routed = input(side).salted(remedy.hotKeys, remedy.spreadNulls, showsKeys, primaries = !isReadAgain(side))
      if (showsKeys || padsCopies(side)) routed else withoutRole(routed)
    }
    val joined = joinOnSalt(sides.head, sides.last, current.joinType, current.hint)
    joined.copyTagsFrom(current)
    // An outer join makes columns nullable.
    val result = AttributeMap(joined.output.map(column => column -> column))
    val isReturned = for (side <- Side.Both; role <- sides(side.index).role.map(result)) yield {
      val isMatched = IsNotNull(result(sides(side.other.index).salt))
      Or(EqualTo(Coalesce(Seq(role, Literal(Role.Primary))), Literal(Role.Primary)),
        And(EqualTo(role, Literal(Role.Spare)), isMatched))
    }
    Project(current.output, isReturned.reduceOption[Expression](And).fold[LogicalPlan](joined)(Filter(_, joined)))
  }

  private def withoutRole(input: Salted): Salted = input.role.fold(input) { role =>
    Salted(Project(input.plan.output.filterNot(_ == role), input.plan), input.salt, None)
  }

  private def joinOnSalt(left: Salted, right: Salted, joinType: JoinType, hint: JoinHint): Join =
    Join(left.plan, right.plan, joinType, current.condition.map(And(_, EqualTo(left.salt, right.salt))), hint)

  /** The copied rows of `side` that match in none of their cells, padded with NULLs. Rows that agree in all that the
    * join reads of them fare alike, so a window over those values gathers the cells' verdicts. */
  private def unmatched(side: Side): LogicalPlan = {
    val hotKeys = remedy.hotKeys.filter(_.pieces(side.other) > 1)
    def hotRows(of: Input): Salted = {
      val routed = of.salted(hotKeys, spreadNulls = false, showsKeys = false, primaries = true)
      routed.copy(plan = Filter(Not(EqualTo(routed.salt, Literal(Router.ColdSalt))), routed.plan))
    }
    val copies = hotRows(input(side))
    val other = input(side.other)
    val needed = other.plan.output.filter(current.references.contains)
    val pieces = hotRows(other.copy(plan = Project(needed, other.plan), original = Project(needed, other.original)))
    val matchedHere = AttributeReference(s"${Keys.OwnPrefix}matched_here", BooleanType, nullable = false)()
    val tested = joinOnSalt(copies, pieces, ExistenceJoin(matchedHere), JoinHint.NONE)

    val alike = (join.keys(side) ++ join.read(side)).map(exactly)
    val whole = WindowSpecDefinition(alike, Nil, SpecifiedWindowFrame(RowFrame, UnboundedPreceding, UnboundedFollowing))
    val anywhere = WindowExpression(Max(matchedHere).toAggregateExpression(), whole)
    val matched = Alias(anywhere, s"${Keys.OwnPrefix}matched")()
    val isPrimary = EqualTo(copies.role.get, Literal(Role.Primary))
    val rows = Filter(And(isPrimary, Not(matched.toAttribute)), Window(Seq(matched), alike, Nil, tested))
    Project(current.output.map { column =>
      Alias(rows.output.find(_.exprId == column.exprId).getOrElse(Literal(null, column.dataType)), column.name)()
    }, rows)
  }

  /** A window takes -0.0 for 0.0, which a condition can tell apart. */
  private def exactly(value: Expression): Expression =
    if (value.dataType == DoubleType || value.dataType == FloatType) Cast(value, StringType, Some("UTC")) else value
}
