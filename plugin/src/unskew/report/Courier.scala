package unskew.report

import java.util.concurrent.{CountDownLatch, Semaphore}
import java.util.concurrent.TimeUnit.MILLISECONDS

import scala.annotation.tailrec
import scala.util.{Failure, Try}
import scala.util.control.NonFatal

import unskew.{Guard, Mode, Settings}
import unskew.cure.Cure

/** The one thread that talks to the service. The job waits for it twice at most, and each time not for long. */
final class Courier(service: Service, settings: Settings, guard: Guard) {
  import Courier._

  @volatile private var latest: Map[String, Cure] = Map.empty
  @volatile private var isFailing: Boolean = false
  private val fetched: CountDownLatch = new CountDownLatch(1)
  private val ending: CountDownLatch = new CountDownLatch(1)
  private val delivered: CountDownLatch = new CountDownLatch(1)
  private val news: Semaphore = new Semaphore(0)
  private val fetchDeadline: Long = deadlineIn(settings.timeoutMs)

  /** The newest cures. The first call waits for what is left of the timeout. */
  def cures: Map[String, Cure] = {
    if (!fetched.await((fetchDeadline - System.nanoTime()) / 1000000, MILLISECONDS)) {
      fail("got no cures in time")
      fetched.countDown()
    }
    latest
  }

  def start(recorder: Recorder): Unit = {
    val errand: Runnable = () => try guard.attempt("report", ())(run(recorder)) finally delivered.countDown()
    val thread = new Thread(errand, "unskew")
    thread.setDaemon(true)
    thread.start()
  }

  /** Says that a report may be due now. */
  def wake(): Unit = news.release()

  /** Waits until the last report is stored. */
  def finish(): Unit = {
    ending.countDown()
    wake()
    val patienceMs = if (isFailing) math.min(settings.timeoutMs, LastChanceMs) else settings.timeoutMs
    if (!delivered.await(patienceMs, MILLISECONDS)) fail("got no answer to its report in time")
  }

  private def isEnding: Boolean = ending.getCount == 0

  private def run(recorder: Recorder): Unit = {
    if (settings.mode == Mode.Cure) call("fetch its cures")(service.fetch())
    fetched.countDown()
    var unsent = Option.empty[Seq[Array[Byte]]]
    def deliver(report: Option[Seq[Array[Byte]]]): Unit = for (parts <- report) {
      val fault = call("send its report")(sendWhenFree(parts, deadlineIn(settings.timeoutMs)))
      val isRefused = fault.collect { case refusal: Service.Refusal => refusal.isFinal }.contains(true)
      if (isRefused) recorder.noteLoss()
      unsent = if (fault.isEmpty || isRefused) None else report
    }
    while (!isEnding) {
      if (unsent.nonEmpty) ending.await(RetryMs, MILLISECONDS) else news.tryAcquire(TickMs, MILLISECONDS)
      news.drainPermits()
      if (!isEnding) deliver(unsent.orElse(recorder.dueReport()))
    }
    deliver(unsent)
    if (unsent.nonEmpty) recorder.noteLoss()
    deliver(Some(recorder.lastReport()))
  }

  /** A busy moment is no fault, least of all for the last report, which has no later chance. */
  @tailrec
  private def sendWhenFree(report: Seq[Array[Byte]], deadline: Long): Map[String, Cure] =
    Try(service.send(report)) match {
      case Failure(refusal: Service.Refusal) if refusal.isBusy && System.nanoTime() < deadline =>
        Thread.sleep(BusyMs)
        sendWhenFree(report, deadline)
      case outcome => outcome.get
    }

  /** Gives what went wrong, if anything. */
  private def call(task: String)(answer: => Map[String, Cure]): Option[Throwable] =
    try {
      latest = answer
      isFailing = false
      None
    } catch {
      case NonFatal(error) =>
        fail(s"could not $task: ${error.toString.takeWhile(_ != '\n').take(LongestFault)}")
        Some(error)
    }

  private def fail(trouble: String): Unit = {
    isFailing = true
    guard.warn(trouble)
  }
}

object Courier {
  private val TickMs: Long = 500
  private val BusyMs: Long = 250
  private val RetryMs: Long = 5000
  /** A service that has been failing gets this long at the end. */
  private val LastChanceMs: Long = 1000
  private val LongestFault: Int = 200

  private def deadlineIn(ms: Long): Long = System.nanoTime() + MILLISECONDS.toNanos(ms)
}
