package unskew.count

import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.{Attribute, BindReferences, Expression, SortOrder, UnsafeProjection}
import org.apache.spark.sql.catalyst.expressions.codegen.{CodegenContext, ExprCode, GenerateUnsafeProjection}
import org.apache.spark.sql.catalyst.plans.physical.Partitioning
import org.apache.spark.sql.execution.{CodegenSupport, SparkPlan, UnaryExecNode}

/** Passes its rows on, and samples their keys. It compares as its child does, so exchanges are reused as without it. */
final case class UnskewCountExec(keys: Seq[Expression], child: SparkPlan)(val tally: Tally, val partitions: Int)
    extends UnaryExecNode with CodegenSupport {
  override def output: Seq[Attribute] = child.output
  override def outputPartitioning: Partitioning = child.outputPartitioning
  override def outputOrdering: Seq[SortOrder] = child.outputOrdering
  override def simpleString(maxFields: Int): String = nodeName

  override protected def doCanonicalize(): SparkPlan = child.canonicalized
  override protected def otherCopyArgs: Seq[AnyRef] = Seq(tally, Int.box(partitions))
  override protected def withNewChildInternal(input: SparkPlan): SparkPlan = copy(child = input)(tally, partitions)

  private def boundKeys: Seq[Expression] = BindReferences.bindReferences(keys, child.output)

  override protected def doExecute(): RDD[InternalRow] = {
    val (bound, counts) = (boundKeys, tally)
    val input = child.execute()
    tally.expect(input)
    input.mapPartitionsWithIndex({ (part, rows) =>
      val keyOf = UnsafeProjection.create(bound)
      val sampler = counts.newSampler(part)
      rows.map { row =>
        sampler.countdown -= 1
        if (sampler.countdown == 0) sampler.take(keyOf(row))
        row
      }
    }, preservesPartitioning = true)
  }

  /** Generated code of its own would copy every row, so it only joins its child's. */
  override def supportCodegen: Boolean = child match {
    case generated: CodegenSupport => generated.supportCodegen
    case _ => false
  }

  override def inputRDDs(): Seq[RDD[InternalRow]] = {
    val inputs = child.asInstanceOf[CodegenSupport].inputRDDs()
    tally.expect(inputs.head)
    inputs
  }

  override protected def doProduce(ctx: CodegenContext): String = child.asInstanceOf[CodegenSupport].produce(ctx, this)

  override def doConsume(ctx: CodegenContext, input: Seq[ExprCode], row: ExprCode): String = {
    val counts = ctx.addReferenceObj("tally", tally)
    val sampler = ctx.addMutableState(classOf[Sampler].getName, "sampler", forceInline = true)
    ctx.addPartitionInitializationStatement(s"$sampler = $counts.newSampler(partitionIndex);")
    val key = GenerateUnsafeProjection.createCode(ctx, boundKeys)
    s"""
       |$sampler.countdown_$$eq($sampler.countdown() - 1);
       |if ($sampler.countdown() == 0) {
       |  ${key.code}
       |  $sampler.take(${key.value});
       |}
       |${consume(ctx, input)}
     """.stripMargin
  }
}
