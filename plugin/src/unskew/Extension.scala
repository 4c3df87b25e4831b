package unskew

import org.apache.spark.SPARK_VERSION
import org.apache.spark.sql.SparkSessionExtensions
import org.slf4j.LoggerFactory

/** What `spark.sql.extensions` names. It must load on any Spark and any Scala, so it touches almost nothing. */
final class Extension extends (SparkSessionExtensions => Unit) {
  override def apply(extensions: SparkSessionExtensions): Unit =
    try {
      if (SPARK_VERSION.startsWith(Built.SparkLine.concat("."))) Application.install(extensions)
      else stayOut("this jar is for Spark ".concat(Built.SparkLine).concat(", not ").concat(SPARK_VERSION))
    } catch {
      case error: Exception => stayOut(error.toString)
      case error: LinkageError => stayOut(error.toString)
    }

  private def stayOut(why: String): Unit = LoggerFactory.getLogger("unskew").warn("unskew is off: {}", why)
}
