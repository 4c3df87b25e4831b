package unskew.salt

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.{Expression, Nondeterministic, UnsafeProjection, UnsafeRow}
import org.apache.spark.sql.catalyst.expressions.codegen._
import org.apache.spark.sql.catalyst.expressions.codegen.Block._
import org.apache.spark.sql.types.{BooleanType, DataType}

/** Remembers some of a task's latest values. It may forget one, but never claims one that it has not seen. */
final class RecentValues {
  private val values: Array[UnsafeRow] = new Array(RecentValues.Slots)

  def repeats(value: UnsafeRow): Boolean = {
    val slot = value.hashCode & (RecentValues.Slots - 1)
    val isRepeat = value.equals(values(slot))
    if (!isRepeat && value.getSizeInBytes <= RecentValues.LongestBytes) values(slot) = value.copy()
    isRepeat
  }
}

object RecentValues {
  /** At most 16 MiB for a task, and as a rule a twentieth of that. */
  private final val Slots = 16384
  private final val LongestBytes = 1024
}

/** True only if an earlier row of this task had the very same bytes in `children`. */
final case class Repeats(children: Seq[Expression]) extends Expression with Nondeterministic {
  override def nullable: Boolean = false
  override def stateful: Boolean = true
  override def dataType: DataType = BooleanType
  override def prettyName: String = "_unskew_repeats"

  override protected def withNewChildrenInternal(children: IndexedSeq[Expression]): Expression = copy(children)

  @transient private lazy val valueOf: UnsafeProjection = UnsafeProjection.create(children)
  @transient private var recent: RecentValues = _

  override protected def initializeInternal(partitionIndex: Int): Unit = recent = new RecentValues

  override protected def evalInternal(row: InternalRow): Any = recent.repeats(valueOf(row))

  override protected def doGenCode(ctx: CodegenContext, ev: ExprCode): ExprCode = {
    val className = classOf[RecentValues].getName
    val state = ctx.addMutableState(className, "recent")
    ctx.addPartitionInitializationStatement(s"$state = new $className();")
    val value = GenerateUnsafeProjection.createCode(ctx, children)
    ev.copy(isNull = FalseLiteral, code = code"""
      ${value.code}
      boolean ${ev.value} = $state.repeats(${value.value});""")
  }
}
