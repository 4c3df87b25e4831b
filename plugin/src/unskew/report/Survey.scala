package unskew.report

import scala.collection.mutable

import com.fasterxml.jackson.databind.JsonNode
import org.apache.spark.sql.catalyst.expressions.Expression
import org.apache.spark.sql.execution.SparkPlan
import org.apache.spark.sql.execution.adaptive.{AdaptiveSparkPlanExec, QueryStageExec}
import org.apache.spark.sql.execution.columnar.InMemoryTableScanExec
import org.apache.spark.sql.execution.exchange.{ReusedExchangeExec, ShuffleExchangeExec}
import org.apache.spark.sql.execution.joins.ShuffledJoin

import unskew.{Json, Keys}
import unskew.count.Counters
import unskew.cure.{Operator, Refusals, Remedy}

/** A report's `shuffles` and `operators` for one unit, and the scheduler's ids of the uneven shuffles. */
final case class Survey(shuffles: Seq[JsonNode], operators: Seq[JsonNode], uneven: Set[Int])

object Survey {
  val Empty: Survey = Survey(Nil, Nil, Set.empty)

  /** Reads the plans as they stand. An execution that failed with no job may have no plan, and asking would plan it. */
  def of(executions: Seq[Execution]): Survey = {
    val reader = new Reader(executions.map(_.id).toSet)
    val planned = executions.filter(execution => execution.hasJobs || execution.status == "succeeded")
    for (execution <- planned.sortBy(!_.hasJobs); query <- execution.query) reader.visit(query.executedPlan, execution)
    reader.survey
  }

  private final class Reader(unit: Set[Long]) {
    private val visited: java.util.Map[SparkPlan, Unit] = new java.util.IdentityHashMap
    private val shuffles: mutable.Map[Long, Shuffle] = mutable.LinkedHashMap.empty
    private val operators: mutable.Buffer[JsonNode] = mutable.Buffer.empty
    private val schedulerIds: mutable.Map[Long, Int] = mutable.Map.empty

    def survey: Survey = {
      val uneven = shuffles.values.filter(_.listsKeys).flatMap(shuffle => schedulerIds.get(shuffle.id))
      Survey(shuffles.values.map(_.json).toList, operators.toList, uneven.toSet)
    }

    def visit(node: SparkPlan, execution: Execution): Unit = if (!visited.containsKey(node)) {
      visited.put(node, ())
      (inputsOf(node) ++ node.subqueries).foreach(visit(_, execution))
      val operator = node.logicalLink.flatMap(_.getTagValue(Operator.Tag))
      node match {
        case exchange: ShuffleExchangeExec =>
          val shuffle = noted(Shuffle.of(exchange, execution.id))
          shuffle.foreach(finished => schedulerIds(finished.id) = exchange.shuffleDependency.shuffleId)
          for (write <- operator if write.joinType.isEmpty && shuffle.nonEmpty) {
            if (write.applied.nonEmpty) shuffle.foreach(_.listHotKeys())
            add(execution, write, None, Seq(shuffle))
          }
        case _ if node.children.size == 2 && node.nodeName.contains("Join") =>
          operator.filter(_.joinType.nonEmpty).foreach(addJoin(execution, node, _))
        case _ =>
      }
    }

    private def inputsOf(node: SparkPlan): Seq[SparkPlan] = node match {
      case adaptive: AdaptiveSparkPlanExec => Seq(adaptive.executedPlan)
      case stage: QueryStageExec => Seq(stage.plan)
      case reused: ReusedExchangeExec => Seq(reused.child)
      case cache: InMemoryTableScanExec => Seq(cache.relation.cachedPlan)
      case _ => node.children
    }

    /** A shuffle that ran in another unit, as under a cache, was reported there. */
    private def noted(shuffle: Option[Shuffle]): Option[Shuffle] =
      shuffle.filter(found => unit(found.counts.execution)).map(found => shuffles.getOrElseUpdate(found.id, found))

    private def addJoin(execution: Execution, join: SparkPlan, operator: Operator): Unit = {
      val inputs = join.children.map { input =>
        val own = Counters.shuffleInto(input).filter(Counters.keysOf(_).count(!Keys.isOwn(_)) == operator.keys.size)
        noted(own.flatMap(Shuffle.of(_, execution.id)).orElse(Shuffle.inPlace(input, execution.id)))
      }
      Shuffle.compare(inputs.flatten, isCured = operator.applied.nonEmpty)
      if (inputs.exists(_.nonEmpty) || operator.declined.nonEmpty) {
        add(execution, asPlanned(operator, join, execution), join.metrics.get("numOutputRows").map(_.id), inputs)
      }
    }

    /** Adds what only the physical plan shows. */
    private def asPlanned(operator: Operator, join: SparkPlan, execution: Execution): Operator = {
      val awaitsBroadcast = operator.applied.exists(_._2.isInstanceOf[Remedy.Broadcast])
      join match {
        case _: ShuffledJoin if awaitsBroadcast && execution.status != "running" =>
          operator.copy(applied = None, declined = Some("AQE did not find the side small enough to broadcast"))
        case shuffled: ShuffledJoin if !operator.keys.zip(shuffled.leftKeys).forall(isSameKey) =>
          val reordered = Refusals.Salting.map(_ -> "Spark reorders its keys to suit an input's partitioning")
          operator.copy(cannot = reordered.toMap ++ operator.cannot)
        case _ => operator
      }
    }

    private def isSameKey(keys: (Expression, Expression)): Boolean = keys._1.semanticEquals(keys._2)

    private def add(execution: Execution, operator: Operator, metric: Option[Long],
        inputs: Seq[Option[Shuffle]]): Unit = {
      val both = Seq("salt_left", "salt_right").flatMap(operator.cannot.get).headOption.map("salt_both" -> _)
      operators += Json.obj("execution_id" -> execution.id, "status" -> execution.status,
        "fingerprint" -> operator.fingerprint, "kind" -> operator.joinType.fold("write")(_ => "join"),
        "metric_id" -> metric, "join_type" -> operator.joinType, "condition" -> operator.hasCondition,
        "key_types" -> Keys.typeNames(operator.keys),
        "inputs" -> inputs.map(input => Map("shuffle" -> input.map(_.id))),
        "cannot" -> (operator.cannot - "salt" ++ both), "applied" -> operator.applied.map(_._1),
        "declined" -> operator.declined)
    }
  }
}
