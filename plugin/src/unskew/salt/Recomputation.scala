package unskew.salt

import org.apache.spark.sql.catalyst.catalog.HiveTableRelation
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.aggregate.{AggregateFunction, Count, Max, Min, Sum}
import org.apache.spark.sql.catalyst.plans.logical._
import org.apache.spark.sql.execution.adaptive.AdaptiveSparkPlanExec
import org.apache.spark.sql.execution.columnar.InMemoryRelation
import org.apache.spark.sql.execution.datasources.{HadoopFsRelation, LogicalRelation}
import org.apache.spark.sql.types.{DoubleType, FloatType}

import unskew.Keys

/** What stays the same when a part of a query is computed again, as after a lost executor. Some reducers then have the
  * first attempt's rows and some the second's, so a row's salt may depend on nothing else. What is not known here is
  * taken to change. */
object Recomputation {
  /** Whether each task gives the same rows in the same order. Nothing that has passed a shuffle does. */
  def keepsOrder(plan: LogicalPlan): Boolean = plan match {
    case _: Project | _: Filter | _: Generate | _: Union =>
      plan.expressions.forall(isPure) && plan.children.forall(keepsOrder)
    case _ => isStored(plan)
  }

  /** Whether a second read gives the same rows. */
  def keepsRows(plan: LogicalPlan): Boolean = !plan.isStreaming && !plan.exists {
    case cache: InMemoryRelation => !cachedQuery(cache).exists(keepsRows)
    case leaf: LeafNode => !isStored(leaf)
    case node => !node.outputSet.subsetOf(stableColumns(node)) || !node.expressions.forall(isPure)
  }

  /** The columns in which a row keeps its values. */
  def stableColumns(plan: LogicalPlan): AttributeSet = {
    lazy val inputs = AttributeSet.fromAttributeSets(plan.children.map(stableColumns))
    def isStable(expression: Expression): Boolean = isPure(expression) && expression.references.subsetOf(inputs)
    def stableOf(columns: Seq[NamedExpression]): AttributeSet =
      AttributeSet(columns.filter(isStable).map(_.toAttribute))
    def byPosition(isKept: Int => Boolean): AttributeSet =
      AttributeSet(plan.output.indices.filter(isKept).map(plan.output))
    plan match {
      case cache: InMemoryRelation =>
        val cached = cachedQuery(cache).fold(AttributeSet.empty)(stableColumns)
        byPosition(position => cached.contains(cache.cachedPlan.output(position)))
      case leaf: LeafNode => leaf.outputSet
      case project: Project => stableOf(project.projectList)
      case aggregate: Aggregate if aggregate.groupingExpressions.forall(isStable) =>
        stableOf(aggregate.aggregateExpressions)
      case union: Union =>
        val branches = union.children.map(branch => branch.output.map(stableColumns(branch).contains))
        byPosition(position => branches.forall(_(position)))
      case _: Filter | _: Join if plan.expressions.forall(isStable) => plan.outputSet.intersect(inputs)
      case generate: Generate if isStable(generate.generator) => inputs ++ AttributeSet(generate.generatorOutput)
      // Among rows that tie, a filter on their rank may keep another one. Only their group is sure.
      case Filter(_, window: Window) => inputs.intersect(columnsAmong(window.partitionSpec))
      // Any other filter may change its mind about a row, with or without a salt, but puts none in another's place.
      case Filter(_, input) if !input.exists(_.isInstanceOf[Window]) => inputs
      case limit: WindowGroupLimit => inputs.intersect(columnsAmong(limit.partitionSpec))
      case _: Window | _: Sort | _: RepartitionOperation | _: RebalancePartitions | _: BaseEvalPython => inputs
      case _ => AttributeSet.empty
    }
  }

  private def columnsAmong(keys: Seq[Expression]): AttributeSet =
    AttributeSet(keys.collect { case key: Attribute => key })

  /** A user's function is called deterministic unless its author says otherwise, which proves nothing. */
  private def isPure(expression: Expression): Boolean = expression.deterministic && !expression.exists {
    case _: UserDefinedExpression | _: WindowExpression => true
    case sum: Sum => sum.dataType == DoubleType
    case extreme @ (_: Min | _: Max) => extreme.dataType == DoubleType || extreme.dataType == FloatType ||
      !Keys.isPlain(extreme.dataType)
    case call: AggregateFunction => !call.isInstanceOf[Count]
    case _ => false
  }

  private def isStored(plan: LogicalPlan): Boolean = plan match {
    case table: LogicalRelation => table.relation.isInstanceOf[HadoopFsRelation]
    case _: HiveTableRelation | _: Range | _: LocalRelation => true
    case _ => false
  }

  private def cachedQuery(cache: InMemoryRelation): Option[LogicalPlan] = {
    val planned = cache.cachedPlan match {
      case adaptive: AdaptiveSparkPlanExec => adaptive.inputPlan
      case other => other
    }
    planned.find(_.logicalLink.nonEmpty).flatMap(_.logicalLink)
  }
}
