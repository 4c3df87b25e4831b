package unskew.report

import java.io.IOException
import java.net.{HttpRetryException, HttpURLConnection, URI, URLEncoder}

import org.apache.spark.network.util.LimitedInputStream

import unskew.{Json, Settings}
import unskew.cure.{Cure, CureReader}

/** The service's two calls, as docs/plugin-protocol.md has them. Each gives the job's cures, or throws. */
final class Service(settings: Settings, appName: String) {
  import Service._

  private val job: Seq[(String, String)] = settings.job.map("job" -> _).toSeq

  def fetch(): Map[String, Cure] = call("cures", job :+ ("app_name" -> appName), None)

  def send(report: Seq[Array[Byte]]): Map[String, Cure] = call("reports", job, Some(report))

  private def call(path: String, query: Seq[(String, String)], body: Option[Seq[Array[Byte]]]): Map[String, Cure] = {
    val parameters = query.map { case (name, value) => name + "=" + URLEncoder.encode(value, "UTF-8") }
    val address = s"${settings.url}/v1/plugin/$path" + (if (query.isEmpty) "" else parameters.mkString("?", "&", ""))
    val connection = new URI(address).toURL.openConnection().asInstanceOf[HttpURLConnection]
    try {
      connection.setConnectTimeout(math.min(settings.timeoutMs, PatienceMs.toLong).toInt)
      connection.setReadTimeout(PatienceMs)
      // A redirect would take the token and the run to another host.
      connection.setInstanceFollowRedirects(false)
      settings.token.foreach(token => connection.setRequestProperty("Authorization", s"Bearer $token"))
      body.foreach { parts =>
        connection.setDoOutput(true)
        connection.setRequestProperty("Content-Type", "application/octet-stream")
        connection.setFixedLengthStreamingMode(parts.map(_.length.toLong).sum)
        parts.foreach(connection.getOutputStream.write(_))
        connection.getOutputStream.close()
      }
      val status = connection.getResponseCode
      if (status != HttpURLConnection.HTTP_OK) throw new Refusal(status)
      CureReader.read(Json.mapper.readTree(new LimitedInputStream(connection.getInputStream, MostAnswerBytes)))
    } catch {
      // How Java reports a 401 or a redirect in answer to a body that it has streamed.
      case refused: HttpRetryException => throw new Refusal(refused.responseCode)
    } finally connection.disconnect()
  }
}

object Service {
  /** Only the plugin's own thread waits this long. */
  private val PatienceMs: Int = 60000
  private val MostAnswerBytes: Long = 16L << 20

  final class Refusal(status: Int) extends IOException {
    /** Whether sending the same again cannot help. */
    def isFinal: Boolean = status < 500 && status != 408 && status != 429

    def isBusy: Boolean = status == 429 || status == 503

    override def toString: String =
      s"it answered $status" + (if (status == 401 || status == 403) "; check spark.unskew.token" else "")
  }
}
