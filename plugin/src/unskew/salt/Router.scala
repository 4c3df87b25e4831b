package unskew.salt

import java.util.{HashMap => JavaMap}

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.UnsafeRow
import org.apache.spark.sql.catalyst.util.{ArrayData, GenericArrayData}

import unskew.cure.{HotKey, Side}

/** What a row is in the cell that it is sent to. */
object Role {
  /** Its one appearance that may be returned as unmatched: the one that meets the other side's first piece. */
  final val Primary = 0
  /** Any other copy. It counts only where it matches. */
  final val Spare = 1
  /** An extra copy that only shows the other side's primaries that its key exists. It is never returned. */
  final val Witness = 2
}

/** How one side's rows are salted.
  *
  * @param inTurn whether a key's rows take its pieces in turn; otherwise they go by a hash
  * @param showsKeys whether each task sends a row to the first piece of each key that it sees. In turn, that is its
  *                  first row of the key; otherwise it is a witness
  * @param primaries whether a row that is copied has a primary; otherwise all its copies are spare */
final case class Routing(side: Side, table: Vector[(UnsafeRow, HotKey)], spreadNulls: Boolean, inTurn: Boolean,
    showsKeys: Boolean, primaries: Boolean) {
  def witnesses: Boolean = showsKeys && !inTurn

  /** Generated code calls this. */
  def start(task: Int): Router = new Router(this, task)

  override def toString: String = s"${table.size} hot keys"
}

/** Salts one task's rows. For each row, call `find`, then `salt` or `cells`. */
final class Router(routing: Routing, task: Int) {
  import Router._

  private final class Listed(val hot: HotKey) {
    val pieces: Int = hot.pieces(routing.side)
    val copies: Int = hot.pieces(routing.side.other)
    val firstSalts: Array[Int] = Array.tabulate(pieces)(hot.salt(routing.side, _, 0))
    val cellsOfPiece: Array[ArrayData] = new Array(pieces)
    /** Tasks start far apart, as each may have fewer rows than there are pieces. */
    var turn: Int = ((task * GoldenRatio >>> 32) * pieces >>> 32).toInt
    var isUnshown: Boolean = routing.showsKeys && pieces > 1
  }

  private val table: JavaMap[UnsafeRow, Listed] = new JavaMap(8 * routing.table.size + 1)
  routing.table.foreach { case (key, hot) => table.put(key, new Listed(hot)) }

  private var listed: Listed = _
  private var isSpreadNull: Boolean = false
  private var nulls: Long = task.toLong << 32

  /** Looks a row up. True if the next call needs the row's hash. */
  def find(key: UnsafeRow): Boolean = {
    isSpreadNull = routing.spreadNulls && key.anyNull
    listed = if (isSpreadNull) null else table.get(key)
    !routing.inTurn && (isSpreadNull || listed != null && listed.pieces > 1)
  }

  /** For a side that is neither copied nor sends witnesses. */
  def salt(hash: Long): Int =
    if (listed != null) listed.firstSalts(piece(hash)) else if (isSpreadNull) nullSalt(hash) else ColdSalt

  /** A salt and a role for each cell that the row goes to. */
  def cells(hash: Long): ArrayData =
    if (listed == null) {
      if (isSpreadNull) array(Seq(InternalRow(nullSalt(hash), Role.Primary))) else Cold
    } else if (listed.isUnshown && routing.witnesses) {
      listed.isUnshown = false
      array(cellsOf(piece(hash), roleOfCopy) ++ cellsOf(0, _ => Role.Witness))
    } else {
      val chosen = piece(hash)
      if (listed.cellsOfPiece(chosen) == null) listed.cellsOfPiece(chosen) = array(cellsOf(chosen, roleOfCopy))
      listed.cellsOfPiece(chosen)
    }

  /** Adding the task spreads rows that are all alike. */
  private def piece(hash: Long): Int =
    if (!routing.inTurn) (((hash >>> 2) + task) % listed.pieces).toInt
    else if (listed.isUnshown) {
      listed.isUnshown = false
      0
    } else {
      listed.turn = if (listed.turn + 1 == listed.pieces) 0 else listed.turn + 1
      listed.turn
    }

  /** A NULL key matches nothing, so any salt is right. */
  private def nullSalt(hash: Long): Int = {
    if (routing.inTurn) nulls += 1
    java.lang.Long.hashCode((nulls + hash) * GoldenRatio)
  }

  private def roleOfCopy(copy: Int): Int =
    if (copy == 0 && (routing.primaries || listed.copies == 1)) Role.Primary else Role.Spare

  private def cellsOf(piece: Int, role: Int => Int): Seq[InternalRow] =
    (0 until listed.copies).map(copy => InternalRow(listed.hot.salt(routing.side, piece, copy), role(copy)))
}

object Router {
  final val ColdSalt = 0
  private final val GoldenRatio = 0x9e3779b97f4a7c15L
  private val Cold: ArrayData = array(Seq(InternalRow(ColdSalt, Role.Primary)))

  private def array(cells: Seq[InternalRow]): ArrayData = new GenericArrayData(cells.toArray[Any])
}
