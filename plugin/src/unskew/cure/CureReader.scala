package unskew.cure

import com.fasterxml.jackson.databind.JsonNode

import unskew.Json

/** Reads the service's cures and trusts none of it. The limits keep a wild answer from exhausting the job. */
object CureReader {
  private val MostHotKeys: Int = 1000
  private val MostCellsOfKey: Int = 10000
  private val MostCells: Int = 200000
  /** Smaller pieces would only make tasks by the million. */
  private val LeastAdvisoryBytes: Long = 1024

  private val Adaptive: String = "spark.sql.adaptive."
  private val SettingForms: Map[String, String] = Map(
    Adaptive + "skewJoin.skewedPartitionThresholdInBytes" -> "[0-9]{1,15}",
    Adaptive + "skewJoin.skewedPartitionFactor" -> "[0-9]{1,6}([.][0-9]{1,20})?",
    Adaptive + "advisoryPartitionSizeInBytes" -> "[1-9][0-9]{3,14}",
    Adaptive + "forceOptimizeSkewedJoin" -> "true")

  /** By fingerprint. Throws if this is not an answer of the protocol at all. */
  def read(answer: JsonNode): Map[String, Cure] = {
    require(answer.path("protocol").asInt == Json.Protocol && answer.path("cures").isArray, "it is not a list of cures")
    Json.items(answer.path("cures")).map { cure =>
      val remedy =
        try Right(readRemedy(cure))
        catch { case fault: IllegalArgumentException => Left(fault.getMessage.stripPrefix("requirement failed: ")) }
      cure.path("fingerprint").asText -> Cure(cure.path("revision").asText.take(64), remedy)
    }.toMap
  }

  private def readRemedy(cure: JsonNode): Remedy = cure.path("kind").asText match {
    case "settings" => Remedy.Settings(readSettings(cure.path("settings")))
    case "broadcast" =>
      val side = Side.Both.find(_.name == cure.path("side").asText)
      require(side.nonEmpty, "it names no side")
      Remedy.Broadcast(side.get, number(cure.path("max_bytes"), 1, Long.MaxValue))
    case "rebalance" => Remedy.Rebalance(number(cure.path("advisory_bytes"), LeastAdvisoryBytes, Long.MaxValue))
    case "salt" =>
      val hotKeys = Json.items(cure.path("hot_keys")).map(readHotKey)
      require(hotKeys.size <= MostHotKeys && hotKeys.map(_.salts.size).sum <= MostCells, "its table is too large")
      Remedy.Salt(Json.items(cure.path("key_types")).map(_.asText), hotKeys, cure.path("spread_nulls").booleanValue,
        cure.path("distinct_right").booleanValue)
    case _ => throw new IllegalArgumentException("its kind is not known to this plugin")
  }

  private def readSettings(settings: JsonNode): Map[String, String] = {
    val known = SettingForms.keys.filter(settings.has).map(name => name -> settings.get(name).asText).toMap
    require(known.size == settings.size, "it has a setting that is not on the list")
    require(known.forall { case (name, value) => value.matches(SettingForms(name)) }, "a setting has a bad value")
    known
  }

  private def readHotKey(hot: JsonNode): HotKey = {
    val left = number(hot.path("left_pieces"), 1, MostCellsOfKey.toLong).toInt
    val right = number(hot.path("right_pieces"), 1, MostCellsOfKey.toLong / left).toInt
    val salts = Json.items(hot.path("salts")).map(number(_, 1, Int.MaxValue.toLong).toInt)
    // Two cells with one salt would match their rows twice.
    require(salts.size == left * right && salts.distinct.size == salts.size, "a key lacks one salt for each cell")
    val key = Json.items(hot.path("key"))
    require(key.forall(column => column.isTextual || column.isNull), "a key is not text")
    HotKey(key.map(column => Option(column.textValue)), left, right, salts)
  }

  private def number(node: JsonNode, least: Long, most: Long): Long = {
    val fits = node.isIntegralNumber && node.canConvertToLong && node.asLong >= least && node.asLong <= most
    require(fits, "a number is missing or out of range")
    node.asLong
  }
}
