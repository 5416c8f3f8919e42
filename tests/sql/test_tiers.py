"""The map in db/functions/tiers.toml is true."""

import re
import tomllib

from kaijutsu.kernel.release import SHIPPED, function_files

TIERS = tomllib.loads((SHIPPED / "db/functions/tiers.toml").read_text())
AREAS = [(tier, area) for tier, described in TIERS.items() for area in described["areas"]]
TABLES = {f"kernel.{table}": tier for tier, described in TIERS.items() for table in described["tables"]}


def definitions():
    """Each one's name, its tier and area, and its code without comments."""
    for path in function_files():
        code = re.sub(r"--.*", "", path.read_text().rpartition("\ncomment on ")[0])
        yield re.match(r"create or replace \w+ ([\w.]+)", code)[1], path.parts[-3:-1], code


def test_the_map_names_every_folder_and_table_once(kernel):
    assert len(TIERS) <= 9
    assert sorted(AREAS) == sorted({area for _, area, _ in definitions()})
    assert len({area for _, area in AREAS}) == len(AREAS)
    listed = sorted(table for described in TIERS.values() for table in described["tables"])
    assert listed == sorted(kernel.column("select tablename from pg_tables where schemaname = 'kernel'"))


def test_a_definition_uses_only_what_is_listed_before_it():
    homes, tiers = {name: area for name, area, _ in definitions()}, list(TIERS)
    used, upward = 0, []
    for name, area, code in definitions():
        for other, is_call in set(re.findall(r"\b((?:kj|kj_worker|kernel)\.\w+)(\(?)", code)):
            if other in TABLES and not (is_call and other in homes):
                is_above = tiers.index(TABLES[other]) > tiers.index(area[0])
            else:
                is_above = other in homes and AREAS.index(homes[other]) > AREAS.index(area)
            used += 1
            upward += [f"{'/'.join(area)}: {name} uses {other}"] * is_above
    assert upward == [] and used > 2000


def test_no_definition_tests_for_a_context_type_by_name():
    """What sets a type apart is a column of kernel.context_type."""
    comparison = r"(?<![\w>])(?:type|role)\s+(?:=|<>|(?:not )?in|is (?:not )?distinct from)\s+\(?'([\w-]+)'"
    types = {path.name for path in (SHIPPED / "rc").iterdir()} | {"mcp", "handoff", "score"}
    found = [
        (name, literal)
        for name, (tier, _), code in definitions()
        for literal in re.findall(comparison, code)
        # A feature knows the type that it ships.
        if literal in types and (tier, literal) != ("music", "musician")
    ]
    assert found == []
