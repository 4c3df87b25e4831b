package unskew.salt

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.{Expression, Nondeterministic, UnsafeProjection}
import org.apache.spark.sql.catalyst.expressions.codegen._
import org.apache.spark.sql.catalyst.expressions.codegen.Block._
import org.apache.spark.sql.types.{ArrayType, DataType, IntegerType, StructType}

/** A row's salt or, if it may go to `several` cells, the salt and role for each. Only hot rows are hashed.
  * It keeps state from row to row, and being non-deterministic keeps Spark from moving it or evaluating it twice. */
final case class Route(keys: Seq[Expression], rowHash: Expression, routing: Routing, several: Boolean)
    extends Expression with Nondeterministic {
  override def children: Seq[Expression] = keys :+ rowHash
  override def nullable: Boolean = false
  override def stateful: Boolean = true
  override def dataType: DataType = if (several) ArrayType(Route.Cell, containsNull = false) else IntegerType
  override def prettyName: String = "_unskew_route"
  override def toString: String = s"$prettyName(${keys.mkString(", ")})"

  override protected def withNewChildrenInternal(children: IndexedSeq[Expression]): Expression =
    copy(keys = children.init, rowHash = children.last)

  @transient private lazy val keyOf: UnsafeProjection = UnsafeProjection.create(keys)
  @transient private var router: Router = _

  override protected def initializeInternal(partitionIndex: Int): Unit = router = routing.start(partitionIndex)

  override protected def evalInternal(row: InternalRow): Any = {
    val hash = if (router.find(keyOf(row))) rowHash.eval(row).asInstanceOf[Long] else 0L
    if (several) router.cells(hash) else router.salt(hash)
  }

  override protected def doGenCode(ctx: CodegenContext, ev: ExprCode): ExprCode = {
    val state = ctx.addMutableState(classOf[Router].getName, "router")
    val rules = ctx.addReferenceObj("routing", routing)
    ctx.addPartitionInitializationStatement(s"$state = $rules.start(partitionIndex);")
    val key = GenerateUnsafeProjection.createCode(ctx, keys)
    val hashed = rowHash.genCode(ctx)
    val hash = ctx.freshName("hash")
    ev.copy(isNull = FalseLiteral, code = code"""
      ${key.code}
      long $hash = 0L;
      if ($state.find(${key.value})) {
        ${hashed.code}
        $hash = ${hashed.value};
      }
      ${CodeGenerator.javaType(dataType)} ${ev.value} = $state.${if (several) "cells" else "salt"}($hash);""")
  }
}

object Route {
  val Cell: StructType = new StructType().add("salt", IntegerType, false).add("role", IntegerType, false)
}
