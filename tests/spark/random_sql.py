"""Seeded SQL as people write it: CTEs, aliases, expressions, wide tables, odd names and odd literals."""
import random
from dataclasses import dataclass

SECRET = "hunter2"
LITERALS = [
    f"'{text}'" for text in (SECRET, f"{SECRET} :(", f":) {SECRET}", f"{SECRET}, x", f"[{SECRET}", f"{SECRET}#1",
                             f"f({SECRET})", "", f"a AS {SECRET}")
]
TEXTS, NUMBERS = ["email", "`Shop Name`", "`größe`"], ["uid", "`net (usd)`", "last_id"]
ALIASES = ["k", "`join key`", "`a,b`", "`x#y`", "Salt_Lake", "`ключ`"]
JOINS = ["JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN", "LEFT SEMI JOIN", "LEFT ANTI JOIN"]
TABLES = {"orders": 0, "clicks": 0, "users": 0, "wide": 30}


def table_columns(name):
    filler = [f"id + {n} AS c{n}" for n in range(TABLES[name])]
    return ["id", "concat('e', id) AS email", "concat('s', id) AS `Shop Name`", "int(id) AS uid", *filler,
            "concat('g', id) AS `größe`", "int(id) AS `net (usd)`", "id AS last_id"]


def text_key(draw):
    column, literal = draw.choice(TEXTS), draw.choice(LITERALS)
    return draw.choice([
        column, column, f"lower(trim({column}))", f"coalesce({column}, {literal})", f"concat({literal}, {column})",
        f"concat({column}, {literal})", f"CASE WHEN id < 0 THEN {literal} ELSE {column} END",
        f"substring({column}, 1, 9)"
    ])


def number_key(draw):
    column = draw.choice(NUMBERS)
    return draw.choice([
        column, column, f"coalesce({column}, -1)", f"({column} + 7) % 1000", f"abs({column})",
        f"pmod(hash({column}), 1000)"
    ])


@dataclass
class Query:
    name: str
    kind: str  # how it is told from the others: by a label, by its own text, or by what it writes
    template: str

    def sql(self, day):
        return self.template.replace("{day}", day)


def cte(draw, table, key, alias):
    noise = f"if(id % 2 = 0, {draw.choice(LITERALS)}, 'ok') AS mood"
    columns = [f"{key} AS {alias}", noise, "id"] + [f"c{n}" for n in range(TABLES[table])]
    if draw.random() < 0.3:
        draw.shuffle(columns)
    where = draw.choice(["", "WHERE email != '{day}'", f"WHERE email != {draw.choice(LITERALS)} AND id >= 0"])
    return f"SELECT {', '.join(columns)} FROM {table} {where}"


def draw_query(draw, number):
    make_key = draw.choice([text_key, number_key])
    left, right, third = draw.sample(list(TABLES), 3)
    a, b = draw.sample(ALIASES, 2)
    ctes = f"WITH a AS ({cte(draw, left, make_key(draw), a)}), b AS ({cte(draw, right, make_key(draw), b)})"
    mark = f"{number} AS q{number}"
    body = draw.choice([
        f"SELECT {mark}, a.* FROM a {draw.choice(JOINS)} b ON a.{a} = b.{b}",
        f"SELECT {mark}, a.* FROM a {draw.choice(JOINS)} b ON a.{a} <=> b.{b} AND a.id = b.id",
        f"SELECT {mark}, a.*, t.uid FROM a LEFT JOIN b ON a.{a} = b.{b} "
        f"{draw.choice(JOINS[:4])} {third} t ON a.id + 1 = t.last_id",
        f"SELECT {mark}, a.*, sum(id) OVER (PARTITION BY {a} ORDER BY id DESC) AS total FROM a",
        f"SELECT {mark}, {a}, collect_list(mood) AS moods FROM a GROUP BY {a}",
        # Twins: one join twice in a query, on other rows.
        f"SELECT {mark}, a.id FROM a JOIN b ON a.{a} = b.{b} WHERE a.id < 100 "
        f"UNION ALL SELECT {mark}, a.id FROM a JOIN b ON a.{a} = b.{b} WHERE a.id < 150",
    ])
    kind = draw.choice(["label", "writes"] if "collect_list" in body else ["label", "text", "writes"])
    return Query(f"q{number}", kind, f"{ctes} {body}")


def draw_queries(seed, count):
    draw = random.Random(seed)
    return [draw_query(draw, number) for number in range(count)]
