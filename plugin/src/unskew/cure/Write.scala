package unskew.cure

import org.apache.spark.sql.catalyst.expressions.{Alias, AttributeSet, Expression, SortOrder}
import org.apache.spark.sql.catalyst.plans.logical._
import org.apache.spark.sql.execution.datasources.{V1WriteCommand, WriteFiles}

/** A repartitioning by keys whose partitions are written.
  *
  * @param isByFolder whether the keys only choose the output's folders, so that cutting one just adds files
  * @param isSorted whether the rows are sorted by more than their folders on the way */
final case class Write(node: RepartitionByExpression, isByFolder: Boolean, isSorted: Boolean) {
  def keys: Seq[Expression] = node.partitionExpressions
}

object Write {
  def of(query: LogicalPlan): Option[Write] = query match {
    case write: V1WriteCommand =>
      val folders = if (write.bucketSpec.isEmpty) AttributeSet(write.partitionColumns) else AttributeSet.empty
      below(write.query, folders, isSorted = false)
    case write: V2WriteCommand => below(write.query, AttributeSet.empty, isSorted = false)
    case _ => None
  }

  private def below(plan: LogicalPlan, folders: AttributeSet, isSorted: Boolean): Option[Write] = plan match {
    case files: WriteFiles => below(files.child, folders, isSorted)
    case sort: Sort if !sort.global =>
      below(sort.child, folders, isSorted || !sort.order.forall(order => isAmong(order.child, folders)))
    // Spark turns an empty folder name into NULL, under a new name.
    case project: Project =>
      val sources = project.projectList.collect { case alias: Alias if folders.contains(alias) => alias.references }
      below(project.child, sources.foldLeft(folders)(_ ++ _), isSorted)
    case node: RepartitionByExpression if node.partitionExpressions.exists(!_.isInstanceOf[SortOrder]) =>
      Some(Write(node, node.partitionExpressions.forall(isAmong(_, folders)), isSorted))
    case _ => None
  }

  private def isAmong(value: Expression, columns: AttributeSet): Boolean = columns.exists(_.semanticEquals(value))
}
