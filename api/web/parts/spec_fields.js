// The part of a plan's spec that a log cannot show, as fields, and what they add to the spec.
import { h } from '../dom.js';
import { words } from '../format.js';
import { checkbox, field, select, typed } from './forms.js';

const AGGREGATES = ['count', 'sum', 'avg', 'min', 'max', 'count_distinct', 'collect_set'];
const RANKS = ['row_number', 'rank', 'dense_rank'];
const JOIN_STRATEGIES = ['salt', 'salt_2d', 'isolate_broadcast', 'handle_nulls', 'distinct_keys'];

/**
 * @typedef {Record<string, any>} Spec
 * @typedef {{fields: Child, read: (data: FormData) => Spec}} Part a member that it reads as undefined leaves the spec
 */

/** @param {Finding} finding */
const isJoin = ({ cause }) => cause === 'join' || cause === 'join_explosion';

/** @param {string} name @param {string | number | null | undefined} value @param {object} [more] attributes */
const input = (name, value, more) => h('input', { name, value, ...more });

/** @param {FormData} data @param {string} name */
const numberIn = (data, name) => (typed(data, name) ? Number(data.get(name)) : undefined);

/** The items between the commas that are outside brackets. @param {string} [text] */
function listIn(text = '') {
  const items = [''];
  let depth = 0;
  for (const character of text) {
    depth += Number('(<'.includes(character)) - Number(')>'.includes(character));
    if (character === ',' && !depth) items.push('');
    else items[items.length - 1] += character;
  }
  return text ? items.map((item) => item.trim()).filter(Boolean) : undefined;
}

/** "amount decimal(10,2)", with the name in backquotes if it has a space. @param {string} text */
function typedColumn(text) {
  const [, quoted, bare, type] = /^(?:`([^`]+)`|(\S+))\s+(.+)$/s.exec(text) ?? [];
  if (!type) throw new Error(`Give a type after the column ${text}, as in "amount double".`);
  return { name: quoted ?? bare, type };
}

/** What the log shows of an aggregate's or window's calls. @param {Finding} finding */
function loggedCalls({ functions = [] }) {
  return functions.map((text) => {
    const [, name = '', distinct, argument = ''] = /^(\w+)\((distinct )?(.*)\)$/is.exec(text ?? '') ?? [];
    const column = /^[^()?*]+$/.test(argument) && argument !== '1' ? argument : undefined;
    return { function: distinct ? `${name}_distinct` : name, column };
  });
}

/** The strategies that a plan has for a finding; none if it cannot cure it. @param {Finding} finding */
export function strategiesFor(finding) {
  if (isJoin(finding)) return JOIN_STRATEGIES;
  const names = loggedCalls(finding).map((call) => call.function).filter(Boolean);
  const areAll = (/** @type {string[]} */ known) => names.every((name) => known.includes(name));
  if (finding.cause === 'aggregate') { // A distinct count shows no function, and nor does a stream's state.
    const isAdvised = finding.advice.some((advice) => advice.strategy === 'two_stage_aggregate');
    return isAdvised || (names.length && areAll(AGGREGATES)) ? ['two_stage_aggregate'] : [];
  }
  return finding.cause === 'window' && areAll(finding.order?.length ? RANKS : AGGREGATES) ? ['rewrite_window'] : [];
}

/** @param {Finding} finding @param {Spec} spec @returns {Part} */
function conditionPart({ has_condition: hasCondition }, spec) {
  const control = input('condition', spec.condition, { placeholder: 'l.day <= r.day' });
  return {
    fields: field('The rest of the ON clause (optional)', control,
      'As SQL. SQL code needs it. Without it, PySpark and Scala take your own `on` and `how`.'),
    read(data) {
      const condition = typed(data, 'condition');
      return { condition, needs_on: hasCondition && !condition ? true : undefined };
    },
  };
}

/** Keys that are computed, or that Spark cut from its plan, must be named. @param {Finding} finding @param {Spec} spec
 * @returns {Part | null} */
function keysPart(finding, spec) {
  const { left, right = left } = finding.sides;
  const isPlain = (/** @type {FindingSide} */ side) => !side.unknown_keys.length && !side.key_expressions.some(Boolean);
  if (isPlain(left) && isPlain(right)) return null;
  const keys = left.keys.map((name, index) => ({
    name, right_name: right.keys[index], type: left.key_types[index], null_safe: false, ...spec.keys?.[index],
  }));
  const rowOf = (/** @type {Spec} */ key, /** @type {number} */ index) => h('div', 'fields',
    field('Key column', input(`key ${index}`, key.name, { required: true }), left.key_expressions[index] ?? undefined),
    isJoin(finding) && [
      field('On the right', input(`right key ${index}`, key.right_name), right.key_expressions[index] ?? undefined),
      checkbox('NULL equals NULL (<=>)', `null-safe ${index}`, key.null_safe),
    ]);
  const explanation = isJoin(finding)
    ? 'Name columns that hold them, or leave these and give the code your expressions as left_keys and right_keys.'
    : 'Put each key in a column before this step, and name that column here.';
  return {
    fields: [h('p', 'muted', `The log does not show these keys as plain columns. ${explanation}`), keys.map(rowOf)],
    read: (data) => ({
      keys: keys.map(({ type }, index) => ({
        name: typed(data, `key ${index}`), type: type ?? undefined, right_name: typed(data, `right key ${index}`),
        null_safe: data.has(`null-safe ${index}`) || undefined,
      })),
    }),
  };
}

/** @param {Finding} finding @param {Spec} spec @returns {Part} */
function aggregatesPart(finding, spec) {
  /** @param {Spec} call */
  function rowOf(call) {
    const row = h('div', 'fields with-button',
      field('Function', select('function', AGGREGATES.map((name) => [name, name]), call.function)),
      field('Of column', input('column', call.column)),
      field('Named', input('as', call.as, { placeholder: 'optional' })),
      h('button', { type: 'button', class: 'quiet', click: () => row.remove() }, 'Remove'));
    return row;
  }
  const calls = spec.aggregates ?? loggedCalls(finding);
  const rows = h('div', 'stack snug', (calls.length ? calls : [{}]).map(rowOf));
  const adder = h('button', { type: 'button', click: () => rows.append(rowOf({})) }, 'Add a function');
  return {
    fields: [h('p', 'muted', 'Check that this is all that the query computes.'), rows, h('div', {}, adder)],
    read(data) {
      const at = (/** @type {string} */ name, /** @type {number} */ index) =>
        String(data.getAll(name)[index]).trim() || undefined;
      const aggregates = data.getAll('function')
        .map((name, index) => ({ function: name, column: at('column', index), as: at('as', index) }));
      return { aggregates };
    },
  };
}

/** @param {Finding} finding @param {Spec} spec @returns {Part} */
function topPart(finding, { top = {} }) {
  const { order = [] } = finding;
  const rank = select('rank', RANKS.map((name) => [name, name]), top.function ?? loggedCalls(finding)[0]?.function);
  const orderField = (/** @type {typeof order[number]} */ { by, descending }, /** @type {number} */ index) =>
    field(`Ordered by, ${descending ? 'descending' : 'ascending'}`,
      input(`order ${index}`, top.order_by?.[index]?.column ?? by, { required: true }));
  return {
    fields: h('div', 'fields',
      field('Ranked with', rank),
      order.map(orderField),
      field('Keep the first', input('limit', top.limit, { type: 'number', min: 1, required: true }),
        'The code returns only these rows of each key.'),
      field('Name of the rank', input('rank as', top.as, { placeholder: 'optional' }))),
    read: (data) => ({
      top: {
        function: data.get('rank'), limit: numberIn(data, 'limit'), as: typed(data, 'rank as'),
        order_by: order.map(({ descending }, index) => ({ column: typed(data, `order ${index}`), descending })),
      },
    }),
  };
}

/** @param {Side} side @param {string} title @param {Spec} stated the side, as the spec has it @returns {Part} */
function sidePart(side, title, stated = {}) {
  const quoted = (/** @type {string} */ name) => (/\s/.test(name) ? `\`${name}\`` : name);
  const columns = stated.columns?.map((/** @type {Spec} */ { name, type }) => `${quoted(name)} ${type}`).join(', ');
  return {
    fields: h('div', 'fields',
      field(`${title} table`, input(`${side} table`, stated.table), 'The table or view that SQL code reads.'),
      field(`${title} row id`, input(`${side} row id`, stated.row_id?.join(', ')),
        "Columns that tell a key's rows apart."),
      field(`${title} columns`, input(`${side} columns`, columns, { placeholder: 'id bigint, amount double' }),
        "A sum or an average needs them. The probe's counts carry them.")),
    read: (data) => ({
      [side]: {
        ...stated,
        table: typed(data, `${side} table`),
        row_id: listIn(typed(data, `${side} row id`)),
        columns: listIn(typed(data, `${side} columns`))?.map(typedColumn),
      },
    }),
  };
}

/** @param {Finding} finding @param {Spec} spec @returns {Part} */
function sizesPart({ partitions }, spec) {
  const whole = { type: 'number', min: 1 };
  return {
    fields: h('div', 'fields',
      field('Shuffle partitions', input('partitions', spec.partitions ?? partitions, whole)),
      field('Rows in a piece', input('target rows', spec.target_rows, { ...whole, placeholder: 'automatic' }))),
    read: (data) => ({ partitions: numberIn(data, 'partitions'), target_rows: numberIn(data, 'target rows') }),
  };
}

/**
 * @param {Finding} finding @param {Spec} spec that of the finding's plan, or an empty one
 * @returns {Part} what it reads keeps those members of `spec` that have no field
 */
export function specFields(finding, spec) {
  const needed = [keysPart(finding, spec)].filter((part) => part !== null);
  const optional = [sizesPart(finding, spec)];
  if (isJoin(finding)) {
    (finding.has_condition || spec.condition ? needed : optional).push(conditionPart(finding, spec));
    optional.push(sidePart('left', 'Left', spec.left), sidePart('right', 'Right', spec.right));
  } else {
    needed.push((finding.order?.length ? topPart : aggregatesPart)(finding, spec));
    optional.push(sidePart('left', 'Input', spec.left));
  }
  const strategies = [...new Set(['auto', ...strategiesFor(finding), spec.strategy ?? 'auto'])];
  return {
    fields: [
      field('Strategy', select('strategy', strategies.map((name) => [name, words(name)]), spec.strategy)),
      needed.map((part) => part.fields),
      h('details', {}, h('summary', {}, 'More options'), h('div', 'stack snug', optional.map((part) => part.fields))),
    ],
    read: (data) => Object.assign({ ...spec, finding: finding.id, strategy: data.get('strategy') },
      ...[...needed, ...optional].map((part) => part.read(data))),
  };
}
