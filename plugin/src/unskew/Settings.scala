package unskew

import java.net.URI
import java.util.Locale

import scala.util.Try

import org.apache.spark.SparkConf
import org.apache.spark.sql.internal.SQLConf

sealed abstract class Mode(val name: String)

object Mode {
  case object Off extends Mode("off")
  case object Observe extends Mode("observe")
  case object Cure extends Mode("cure")

  val Setting: String = "spark.unskew.mode"

  def parse(text: String): Option[Mode] = Seq(Off, Observe, Cure).find(_.name == text.trim.toLowerCase(Locale.ROOT))
}

/** `timeoutMs` is the longest that the job waits for the service, once at its start and once at its end. */
final case class Settings(url: String, mode: Mode, job: Option[String], token: Option[String], timeoutMs: Long) {
  /** A session may turn the plugin down for some of its queries, but not up. */
  def modeOf(session: SQLConf): Mode = Mode.parse(session.getConfString(Mode.Setting, mode.name)) match {
    case Some(Mode.Cure) | None => mode
    case Some(lower) => lower
  }
}

object Settings {
  /** The settings, or what is wrong with them. */
  def read(conf: SparkConf): Either[String, Settings] = {
    def stated(text: Option[String]): Option[String] = text.map(_.trim).filter(_.nonEmpty)
    val token = stated(conf.getOption("spark.unskew.token")).orElse(stated(sys.env.get("UNSKEW_TOKEN")))
    for {
      mode <- Mode.parse(conf.get(Mode.Setting, "observe")).toRight(s"${Mode.Setting} must be observe, cure or off")
      url <- stated(conf.getOption("spark.unskew.url")).filter(isHttp)
        .toRight("spark.unskew.url must be the service's address, such as http://unskew:8080")
      timeoutMs <- Try(conf.getTimeAsMs("spark.unskew.timeout", "5s")).toOption.filter(_ > 0)
        .toRight("spark.unskew.timeout must be a time, such as 5s")
      _ <- Either.cond(token.forall(_.matches("[ -~]+")), (), "the token must be printable ASCII")
    } yield Settings(url.stripSuffix("/"), mode, stated(conf.getOption("spark.unskew.job")), token, timeoutMs)
  }

  private def isHttp(url: String): Boolean = Try(new URI(url)).toOption.exists { uri =>
    Set("http", "https").contains(uri.getScheme) && uri.getAuthority != null && uri.getQuery == null
  }
}
