package unskew.cure

import java.nio.charset.StandardCharsets.UTF_8
import java.util.{Locale, UUID}

import scala.util.matching.Regex

import org.apache.spark.sql.catalyst.catalog.{CatalogTable, HiveTableRelation}
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.planning.ExtractEquiJoinKeys
import org.apache.spark.sql.catalyst.plans.logical._
import org.apache.spark.sql.execution.datasources.{HadoopFsRelation, InsertIntoHadoopFsRelationCommand, LogicalRelation}
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2ScanRelation

/** Names the operators of one query, alike from night to night.
  *
  * A name stands for what the query writes, and for the tables, filters, groupings and joins up to the operator. It
  * leaves out literals, expression ids, dates in names, and the filters that Spark adds or not by the day's sizes.
  * Two operators with one name share a cure, which may cost speed but never a row. */
final class Fingerprint(query: LogicalPlan, description: Option[String]) extends PredicateHelper {
  import Fingerprint._

  private val purpose: String = query.collectFirst {
    case write: InsertIntoHadoopFsRelationCommand =>
      write.catalogTable.fold(folder(write.outputPath.toString))(table => undated(table.qualifiedName))
    case write: V2WriteCommand if write.table.name != "noop-table" => folder(write.table.name)
    case write: Command if write.productIterator.exists(_.isInstanceOf[CatalogTable]) =>
      write.productIterator.collect { case table: CatalogTable => undated(table.qualifiedName) }.mkString
  }.getOrElse {
    val result = if (query.output.isEmpty) query.children.flatMap(_.output) else query.output
    (result.map(_.name) ++ description).map(masked).mkString(",")
  }

  def of(operator: LogicalPlan): String = digest(purpose + shape(operator))

  private def shape(plan: LogicalPlan): String = {
    def inputs: String = plan.children.map(shape).mkString("(", ",", ")")
    plan match {
      case ExtractEquiJoinKeys(joinType, leftKeys, rightKeys, _, _, _, _, _) =>
        digest(joinType.getClass.getSimpleName + forms(leftKeys) + forms(rightKeys) + inputs)
      case filter: Filter =>
        splitConjunctivePredicates(filter.condition).filterNot(isSparksOwn).flatMap(_.references.map(form))
          .distinct.sorted.mkString(",") + shape(filter.child)
      case aggregate: Aggregate => "group" + forms(aggregate.groupingExpressions) + inputs
      case repartition: RepartitionByExpression => "repartition" + forms(repartition.partitionExpressions) + inputs
      // A union over the days of a window has as many alike branches as there are days.
      case union: Union => union.children.map(shape).distinct.sorted.mkString("|")
      case leaf: LeafNode => source(leaf)
      case _ => plan.children.map(shape).mkString
    }
  }

  private def isSparksOwn(term: Expression): Boolean =
    term.isInstanceOf[IsNotNull] || term.isInstanceOf[DynamicPruning] || term.isInstanceOf[BloomFilterMightContain]

  private def source(leaf: LeafNode): String = leaf match {
    case table: LogicalRelation => (table.catalogTable, table.relation) match {
      case (Some(stored), _) => undated(stored.qualifiedName)
      case (_, files: HadoopFsRelation) =>
        files.location.rootPaths.map(path => folder(path.toString)).distinct.sorted.mkString("|")
      case (_, other) => other.getClass.getName
    }
    case table: HiveTableRelation => undated(table.tableMeta.qualifiedName)
    case scan: DataSourceV2ScanRelation => folder(scan.relation.name)
    case _ => leaf.nodeName + forms(leaf.output)
  }

  private def forms(expressions: Seq[Expression]): String = expressions.map(form).mkString("[", ",", "]")

  private def form(expression: Expression): String = expression match {
    case column: Attribute => masked(column.name)
    case _ if expression.references.isEmpty => "?"
    case _ => expression.nodeName + expression.children.map(form).distinct.mkString("(", ",", ")")
  }
}

object Fingerprint {
  /** UUIDs, dates with their times, and long hexadecimal ids. Short numbers stay: q7 is not q8. */
  private val Changing: Regex =
    "[0-9a-f]{8}(?:[-_][0-9a-f]{4}){3}[-_][0-9a-f]{12}|(?=[a-f]*[0-9])[0-9a-f]{8,}|[0-9]{4,}(?:[-_:.+t ][0-9]+)*".r
  /** Quoted text, and numbers that stand alone. */
  private val Literals: Regex = "'[^']*'|\\b[0-9]+\\b".r
  /** Folders that say which version of a table this is, not which table. */
  private val Versions: Set[String] = Set("current", "latest", "data", "out", "output")

  private def undated(name: String): String = Changing.replaceAllIn(name.toLowerCase(Locale.ROOT), "#")

  /** Of a description, or of a column, whose name may be an expression's text or one that Spark has numbered. */
  private def masked(text: String): String =
    Literals.replaceAllIn(undated(text.replaceAll("#[0-9]+|^_.*[0-9]$", "")), "?")

  /** The last part of a path that names a table: `orders` of s3://lake/orders/day=2024-01-31/part-0.parquet. */
  private def folder(path: String): String = {
    val names = path.split('/').map(undated).filter { part =>
      part.exists(_.isLetter) && !part.contains('=') && !part.startsWith("part-")
    }
    names.drop(names.lastIndexWhere(!Versions(_))).mkString("/")
  }

  private def digest(text: String): String = UUID.nameUUIDFromBytes(text.getBytes(UTF_8)).toString.replace("-", "")
}
