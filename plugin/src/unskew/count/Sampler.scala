package unskew.count

import java.nio.ByteBuffer
import java.util.SplittableRandom

import org.apache.spark.TaskContext
import org.apache.spark.sql.catalyst.expressions.{UnsafeRow, XXH64}
import org.apache.spark.sql.execution.SQLExecution

/** Estimates one task's commonest keys, in fixed memory.
  *
  * Rows are taken in strides, one at random from each, and stand for their stride. Strides start at one row and double,
  * so the work grows with the logarithm of the task's rows. Samples go into small buckets, each a Space-Saving summary:
  * a newcomer takes the place and the rank of the lowest, so a key that is common for its bucket is never put out. */
final class Sampler(partitions: Int, part: Int, task: TaskContext) {
  import Sampler._

  /** Rows until the next sample, that one included. The caller counts it down, and calls `take` at zero. */
  var countdown: Long = 1

  private val samplesPerDoubling: Int = Seq(LeastTaskSamples, 4 * partitions, StageSamples / task.numPartitions()).max
  private val buckets: Int = Integer.highestOneBit(math.min(math.max(partitions, LeastBuckets), MostBuckets))
  private val hashes: Array[Long] = new Array(buckets * Ways)
  private val ranks: Array[Long] = new Array(buckets * Ways)
  private val rows: Array[Long] = new Array(buckets * Ways)
  private val keys: Array[Array[Byte]] = new Array(buckets * Ways)
  private val random: SplittableRandom = new SplittableRandom(part.toLong)

  private var stride: Long = 1
  private var strideEnd: Long = 1
  private var nextSample: Long = 1
  private var samplesUntilDoubling: Int = 2 * samplesPerDoubling

  def take(key: UnsafeRow): Unit = {
    add(key)
    samplesUntilDoubling -= 1
    if (samplesUntilDoubling == 0) {
      stride *= 2
      samplesUntilDoubling = samplesPerDoubling
    }
    val chosen = strideEnd + 1 + (random.nextLong() & (stride - 1))
    countdown = chosen - nextSample
    nextSample = chosen
    strideEnd += stride
  }

  private def add(key: UnsafeRow): Unit = {
    val hash = XXH64.hashUnsafeWords(key.getBaseObject, key.getBaseOffset, key.getSizeInBytes, 0L)
    val first = (hash.toInt & (buckets - 1)) * Ways
    var slot = first
    var lowest = first
    while (slot < first + Ways && hashes(slot) != hash) {
      if (ranks(slot) < ranks(lowest)) lowest = slot
      slot += 1
    }
    val isKnown = slot < first + Ways
    if (!isKnown) {
      slot = lowest
      hashes(slot) = hash
      rows(slot) = 0
      keys(slot) = null
    }
    // Most keys are soon put out again, so once the bucket is full only a key that comes twice is worth copying.
    val isWorthKeeping = isKnown || ranks(slot) == 0
    if (isWorthKeeping && keys(slot) == null && key.getSizeInBytes <= LongestKeyBytes) keys(slot) = key.copy().getBytes
    ranks(slot) += stride
    rows(slot) += stride
  }

  /** The task's result. `TaskCounts.keys` is packed, since Java's serialisation is slow for many small objects. */
  def counts: TaskCounts = {
    val total = nextSample - countdown
    val least = total / (partitions.toLong * RarestShareOfPartition)
    var common = List.empty[Int]
    var slot = 0
    while (slot < keys.length) {
      if (keys(slot) != null && rows(slot) > least) common ::= slot
      slot += 1
    }
    val kept = common.sortBy(-rows(_)).take(MostKeys)
    val packed = ByteBuffer.allocate(kept.map(keys(_).length + Integer.BYTES + java.lang.Long.BYTES).sum)
    kept.foreach(slot => packed.putLong(rows(slot)).putInt(keys(slot).length).put(keys(slot)))
    val execution = Option(task.getLocalProperty(SQLExecution.EXECUTION_ID_KEY)).fold(-1L)(_.toLong)
    TaskCounts(execution, part, total, packed.array)
  }
}

object Sampler {
  /** Per doubling. A stage then has some 300,000 effective samples: a key with 2% of the rows is off by about 1%. */
  private final val StageSamples = 131072
  private final val LeastTaskSamples = 1024
  /** As many buckets as partitions keep every key that could fill one. */
  private final val LeastBuckets = 512
  private final val MostBuckets = 8192
  private final val Ways = 4
  /** A key with a fortieth of a mean partition's rows is half as common as any that is reported. */
  private final val RarestShareOfPartition = 40
  private final val MostKeys = 256
  private final val LongestKeyBytes = 1024
}
