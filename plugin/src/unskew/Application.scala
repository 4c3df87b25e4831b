package unskew

import java.io.File

import org.apache.spark.SparkContext
import org.apache.spark.sql.SparkSessionExtensions
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.unskew.Internals

import unskew.count.CountRule
import unskew.cure.{BroadcastRule, CureRule, RepackRule, SplitRule, TunedStrategy}
import unskew.report.{Courier, Recorder, Service}
import unskew.salt.SortRule

/** The plugin within one SparkContext, whose sessions all share it. */
final class Application private (val context: SparkContext, settings: Settings) {
  val guard: Guard = new Guard
  val courier: Courier = new Courier(new Service(settings, context.appName), settings, guard)
  private val cureRule: CureRule = new CureRule(this)

  def mode: Mode = if (context.isStopped) Mode.Off else settings.modeOf(SQLConf.get)

  private def start(): Unit = {
    shipJar()
    val recorder = new Recorder(context, settings.mode, courier, guard)
    Internals.listen(context, recorder)
    courier.start(recorder)
  }

  /** A jar that only the driver had would fail every task. */
  private def shipJar(): Unit = if (!context.isLocal) {
    val jar = new File(getClass.getProtectionDomain.getCodeSource.getLocation.toURI)
    if (!context.listJars().exists(_.endsWith("/" + jar.getName))) context.addJar(jar.getPath)
  }

  private def inject(extensions: SparkSessionExtensions): Unit = {
    extensions.injectPlanNormalizationRule(cureRule.enlister)
    extensions.injectColumnar(_ => new CountRule(this))
    if (settings.mode == Mode.Cure) {
      extensions.injectColumnar(_ => new SortRule(guard))
      extensions.injectPlannerStrategy(_ => TunedStrategy)
      extensions.injectQueryStagePrepRule(_ => new SplitRule(guard))
      extensions.injectQueryStageOptimizerRule(_ => new RepackRule(guard))
      extensions.injectRuntimeOptimizerRule(_ => new BroadcastRule(guard))
    }
  }
}

object Application {
  private var current: Option[(SparkContext, Option[Application])] = None

  def install(extensions: SparkSessionExtensions): Unit = synchronized {
    for (context <- Internals.activeContext) {
      if (!current.exists(_._1 eq context)) current = Some(context -> open(context))
      current.flatMap(_._2).foreach(_.inject(extensions))
    }
  }

  private def open(context: SparkContext): Option[Application] =
    if (context.getConf.getOption(Mode.Setting).flatMap(Mode.parse).contains(Mode.Off)) None
    else Settings.read(context.getConf) match {
      case Left(fault) =>
        new Guard().warn(s"is off: $fault")
        None
      case Right(settings) =>
        val application = new Application(context, settings)
        application.start()
        Some(application)
    }
}
