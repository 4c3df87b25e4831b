package unskew.cure

import java.util.IdentityHashMap

import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.catalyst.expressions.SubqueryExpression
import org.apache.spark.sql.catalyst.plans.logical._
import org.apache.spark.sql.catalyst.rules.Rule

import unskew.{Application, Keys, Mode}
import unskew.salt.{Input, SaltedJoin}

/** Names a query's joins and its write, and applies their cures.
  *
  * It runs last in the optimiser. By then EXISTS is a join, keys have their casts, inputs are pruned and filtered, and
  * no later rule is put off by a salt. */
final class CureRule(application: Application) extends Rule[LogicalPlan] {
  /** No extension point is that late, so this rule, which runs before each optimisation, keeps ours last in the list
    * that Spark has for users' own. */
  def enlister(session: SparkSession): Rule[LogicalPlan] = new Rule[LogicalPlan] {
    override def apply(plan: LogicalPlan): LogicalPlan = application.guard.attempt("join the optimiser", plan) {
      val methods = session.experimental
      if (!methods.extraOptimizations.lastOption.contains(CureRule.this)) {
        methods.extraOptimizations = methods.extraOptimizations.filterNot(_.isInstanceOf[CureRule]) :+ CureRule.this
      }
      plan
    }
  }

  /** A subquery waits for its query, which may yet turn it into a join. */
  override def apply(query: LogicalPlan): LogicalPlan = application.guard.attempt("cure a query", query) {
    if (application.mode == Mode.Off || query.isInstanceOf[Subquery]) query else new Pass(query).visit(query)
  }

  private type Rewrite = PartialFunction[Remedy, LogicalPlan]

  private final class Pass(query: LogicalPlan) {
    private lazy val fingerprint: Fingerprint =
      new Fingerprint(query, Option(application.context.getLocalProperty("spark.job.description")))
    private lazy val cures: Map[String, Cure] =
      if (application.mode == Mode.Cure) application.courier.cures else Map.empty
    private val write: Option[Write] = Write.of(query)
    private val visited: IdentityHashMap[LogicalPlan, LogicalPlan] = new IdentityHashMap

    /** One node may stand in several places of a plan. */
    def visit(original: LogicalPlan): LogicalPlan = {
      if (!visited.containsKey(original)) visited.put(original, cured(original))
      visited.get(original)
    }

    /** Each operator is judged as the user wrote it, and then cured over its inputs as they have become. */
    private def cured(original: LogicalPlan): LogicalPlan = {
      val current = original.mapChildren(visit).transformExpressions {
        case subquery: SubqueryExpression => subquery.withNewPlan(visit(subquery.plan))
      }
      (current, EquiJoin.of(original), write.filter(_.node eq original)) match {
        case _ if original.getTagValue(Operator.Tag).nonEmpty => current
        case (node: Join, Some(join), _) if !join.leftKeys.exists(Keys.isOwn) =>
          val cannot = Refusals.ofJoin(join, query, conf)
          val name = fingerprint.of(original)
          treat(node, Operator(name, Some(join.typeName), join.extra.nonEmpty, join.leftKeys, cannot)) {
            case salt: Remedy.Salt => new SaltedJoin(join, node, salt).plan
            case Remedy.Settings(values) => Tuned(values, node)
            case _: Remedy.Broadcast => node
          }
        case (node: RepartitionByExpression, _, Some(written)) =>
          treat(node, Operator(fingerprint.of(original), None, false, written.keys, Refusals.ofWrite(written, conf))) {
            case salt: Remedy.Salt => saltWrite(written, node, salt)
            case Remedy.Rebalance(bytes) => rebalance(node, bytes)
          }
        case _ => current
      }
    }

    /** The tag is set first, since a rewrite hands it on to the node that takes this one's place. */
    private def treat(node: LogicalPlan, operator: Operator)(rewrite: Rewrite): LogicalPlan = {
      def tagged(state: Operator): LogicalPlan = {
        node.setTagValue(Operator.Tag, state)
        node
      }
      def declined(why: String): LogicalPlan = tagged(operator.copy(declined = Some(why)))
      cures.get(operator.fingerprint).fold(tagged(operator)) {
        case Cure(_, Left(fault)) =>
          application.guard.warn(s"ignored a cure from the service, as $fault")
          declined(fault)
        case Cure(_, Right(remedy)) if !rewrite.isDefinedAt(remedy) => declined("it is for another kind of operator")
        case Cure(_, Right(remedy)) if remedy.needs.exists(operator.cannot.contains) =>
          declined(remedy.needs.flatMap(operator.cannot.get).head)
        case Cure(_, Right(salt: Remedy.Salt)) if salt.keyTypes != Keys.typeNames(operator.keys) =>
          declined("its keys are now of other types")
        case Cure(revision, Right(remedy)) =>
          tagged(operator.copy(applied = Some(revision -> remedy)))
          application.guard.attempt("apply a cure", declined("it does not fit the query"))(rewrite(remedy))
      }
    }
  }

  private def saltWrite(write: Write, node: RepartitionByExpression, remedy: Remedy.Salt): LogicalPlan = {
    val salted = Input(Side.Left, node.child, write.node.child, write.keys)
      .salted(remedy.hotKeys, remedy.spreadNulls, showsKeys = false, primaries = true)
    val spread = node.copy(partitionExpressions = write.keys :+ salted.salt, child = salted.plan)
    spread.copyTagsFrom(node)
    Project(node.output, spread)
  }

  private def rebalance(node: RepartitionByExpression, bytes: Long): LogicalPlan = {
    val rebalanced = RebalancePartitions(node.partitionExpressions, node.child, node.optNumPartitions, Some(bytes))
    rebalanced.copyTagsFrom(node)
    rebalanced
  }
}
