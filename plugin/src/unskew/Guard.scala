package unskew

import java.util.concurrent.atomic.AtomicBoolean

import scala.util.control.NonFatal

import org.slf4j.{Logger, LoggerFactory}

/** Keeps the plugin's troubles from the job. An application gets one warning; the rest are logged at INFO. */
final class Guard {
  private val log: Logger = LoggerFactory.getLogger("unskew")
  private val hasWarned: AtomicBoolean = new AtomicBoolean

  def warn(trouble: String): Unit =
    if (hasWarned.compareAndSet(false, true)) log.warn(s"unskew $trouble. The job is not affected.")
    else log.info(s"unskew $trouble.")

  /** A LinkageError is how a vendor's build of Spark shows that it differs. */
  def attempt[T](task: String, otherwise: => T)(work: => T): T =
    try work
    catch {
      case error @ (NonFatal(_) | _: LinkageError | _: StackOverflowError) =>
        warn(s"could not $task: $error")
        log.debug("The error in full", error)
        otherwise
    }
}
