package unskew.report

import com.fasterxml.jackson.databind.JsonNode
import org.apache.spark.sql.catalyst.expressions.UnsafeRow
import org.apache.spark.sql.execution.SparkPlan
import org.apache.spark.sql.execution.exchange.ShuffleExchangeExec

import unskew.{Json, Keys}
import unskew.count.{Counters, Counts, UnskewCountExec}

/** One finished count, and which of its keys may leave Spark: none, unless it is uneven. */
final class Shuffle private (val id: Long, execution: Long, counter: UnskewCountExec, val counts: Counts,
    mark: Option[String]) {
  import Shuffle._

  private val partitions: Int = counter.partitions
  private val meanRows: Double = counts.rows.toDouble / partitions
  private var listed: Set[UnsafeRow] = Set.empty

  private def keysAbove(share: Double): Set[UnsafeRow] =
    counts.keys.collect { case (key, rows) if rows >= math.max(share * meanRows, LeastRows) => key }.toSet

  private val isUneven: Boolean = keysAbove(UnevenShare).nonEmpty
  if (isUneven) listHotKeys()

  def listHotKeys(): Unit = listed ++= keysAbove(HotShare)

  def listsKeys: Boolean = listed.nonEmpty

  def json: JsonNode = {
    val types = counter.keys.map(_.dataType)
    val hottest = if (types.forall(Keys.isPlain)) listed.toSeq.sortBy(-counts.keys(_)).take(MostKeys) else Nil
    val hotKeys = for (key <- hottest; text <- Keys.write(key, types))
      yield Json.obj("key" -> text, "rows" -> counts.keys(key))
    val node = Json.obj("execution_id" -> execution, "metric_id" -> id, "partitions" -> partitions,
      "key_types" -> Keys.typeNames(counter.keys), "rows" -> counts.rows, "hot_keys" -> hotKeys)
    mark.fold(node)(node.put(_, true))
  }
}

object Shuffle {
  /** Of a mean partition. docs/plugin-protocol.md states both. */
  private val UnevenShare: Double = 0.25
  private val HotShare: Double = 0.05
  /** In a tiny shuffle every key has such a share, and none is hot. */
  private val LeastRows: Double = 100
  private val MostKeys: Int = 1000

  def of(exchange: ShuffleExchangeExec, execution: Long): Option[Shuffle] = {
    val id = exchange.metrics("recordsRead").id
    Counters.at(exchange.child).flatMap(finished(id, execution, _, None))
      .orElse(Counters.beforeAggregate(exchange.child).flatMap(finished(id, execution, _, Some("before_aggregate"))))
  }

  /** Of a join's input that has no shuffle of its own. */
  def inPlace(input: SparkPlan, execution: Long): Option[Shuffle] =
    Counters.at(input).flatMap(counter => finished(counter.tally.id, execution, counter, Some("in_place")))

  private def finished(id: Long, execution: Long, counter: UnskewCountExec, mark: Option[String]): Option[Shuffle] =
    counter.tally.value.map(new Shuffle(id, execution, counter, _, mark))

  /** A join's inputs are judged together, since a key that is modest on each side may still fill the output. */
  def compare(inputs: Seq[Shuffle], isCured: Boolean): Unit = {
    val exploding = inputs match {
      case Seq(left, right) =>
        val output = for ((key, rows) <- left.counts.keys; other <- right.counts.keys.get(key))
          yield key -> rows.toDouble * other
        val meanOutput = math.max(output.values.sum / left.partitions, inputs.map(_.meanRows).max)
        def above(share: Double): Set[UnsafeRow] = output.filter(_._2 >= math.max(share * meanOutput, LeastRows)).keySet
        if (above(UnevenShare).nonEmpty) above(HotShare) else Set.empty[UnsafeRow]
      case _ => Set.empty[UnsafeRow]
    }
    if (isCured || exploding.nonEmpty || inputs.exists(_.isUneven)) {
      val hot = exploding ++ inputs.flatMap(_.keysAbove(HotShare))
      inputs.foreach(input => input.listed ++= hot.filter(input.counts.keys.contains))
    }
  }
}
