package org.apache.spark.sql.unskew

import org.apache.spark.SparkContext
import org.apache.spark.scheduler.{SparkListener, SparkListenerEvent, StageInfo}
import org.apache.spark.sql.execution.QueryExecution
import org.apache.spark.sql.execution.ui.SparkListenerSQLExecutionEnd
import org.apache.spark.status.api.v1.ExecutorSummary
import org.apache.spark.util.{JsonProtocol, Utils}

/** All that the plugin needs of what Spark shows only to its own packages. */
object Internals {
  def activeContext: Option[SparkContext] = SparkContext.getActive

  /** A queue of its own, so that no other listener waits for this one. */
  def listen(context: SparkContext, listener: SparkListener): Unit = context.listenerBus.addToQueue(listener, "unskew")

  def droppedEvents(context: SparkContext): Long =
    context.listenerBus.metrics.metricRegistry.counter("queue.unskew.numDroppedEvents").getCount

  def executors(context: SparkContext): Seq[ExecutorSummary] = context.statusStore.executorList(activeOnly = true)

  def eventJson(event: SparkListenerEvent): String = JsonProtocol.sparkEventToJsonString(event)

  def shuffleOf(stage: StageInfo): Option[Int] = stage.shuffleDepId

  def queryOf(end: SparkListenerSQLExecutionEnd): Option[QueryExecution] = Option(end.qe)

  def isSecret(context: SparkContext, name: String, value: String): Boolean =
    Utils.redact(context.conf, Seq(name -> value)).head._2 != value
}
