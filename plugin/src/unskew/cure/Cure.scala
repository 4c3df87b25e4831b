package unskew.cure

import unskew.Keys

sealed abstract class Side(val name: String, val index: Int) extends Serializable {
  def other: Side = if (this == Side.Left) Side.Right else Side.Left
}

object Side {
  case object Left extends Side("left", 0)
  case object Right extends Side("right", 1)

  val Both: Seq[Side] = Seq(Left, Right)
}

/** A listed key is a grid of cells, each with its own salt, in which each left piece meets each right piece once. */
final case class HotKey(key: Keys.Text, leftPieces: Int, rightPieces: Int, salts: Vector[Int]) {
  def pieces(side: Side): Int = if (side == Side.Left) leftPieces else rightPieces

  def salt(side: Side, piece: Int, otherPiece: Int): Int =
    salts(if (side == Side.Left) piece * rightPieces + otherPiece else otherPiece * rightPieces + piece)
}

/** What the service asks for one operator. It is only data, and CureReader has checked its form. */
sealed trait Remedy {
  /** The names under which an operator may refuse it. */
  def needs: Seq[String]
}

object Remedy {
  final case class Settings(values: Map[String, String]) extends Remedy {
    override def needs: Seq[String] = Seq("settings")
  }

  final case class Broadcast(side: Side, maxBytes: Long) extends Remedy {
    override def needs: Seq[String] = Seq(s"broadcast_${side.name}")
  }

  final case class Rebalance(advisoryBytes: Long) extends Remedy {
    override def needs: Seq[String] = Seq("rebalance")
  }

  final case class Salt(keyTypes: Seq[String], hotKeys: Vector[HotKey], spreadNulls: Boolean, distinctRight: Boolean)
      extends Remedy {
    def cuts(side: Side): Boolean = hotKeys.exists(_.pieces(side) > 1)

    /** Read from the table itself, whatever side the service says that it cuts. */
    override def needs: Seq[String] = Seq(
      "salt" -> (hotKeys.nonEmpty || spreadNulls),
      "salt_left" -> cuts(Side.Left),
      "salt_right" -> cuts(Side.Right),
      "spread_nulls" -> spreadNulls,
      "distinct_right" -> distinctRight
    ).collect { case (name, true) => name }
  }
}

/** `remedy` is what to do, or why the service's answer could not be read. */
final case class Cure(revision: String, remedy: Either[String, Remedy])
