import pytest

from kaijutsu.gate.rc_sql import check_rc_sql
from kaijutsu.types.errors import KjError


@pytest.mark.parametrize(
    ("source", "count"),
    [
        ("-- only a comment", 0),
        ("select kj.say('.', 'drop table x'); select 1", 2),
        (
            "with c as (select * from kj.contexts) select kj.say('.', trim(label) || extract(year from now())) from c",
            1,
        ),
    ],
)
def test_calls_on_the_public_api_pass(source, count):
    assert check_rc_sql(source) == count


@pytest.mark.parametrize(
    "source",
    [
        "delete from kj.contexts",
        "commit",
        "set kj.actor = '1'",
        "do $$ begin end $$",
        "select set_config('kj.actor', '1', true)",
        "select kj.say('.', pg_catalog.query_to_xml('select 1', true, true, '')::text)",
        "select kj_worker.act_as('hajime', '.')",
        "select kernel.actor()",
        "select public.upper('x')",
        "select * from kernel.login",
        "select * from pg_settings",
        "with gone as (delete from kj.jobs returning *) select 1",
        "select 1 into mine",
        "select * from kj.contexts for update",
        "select ('kj.actor'::text).current_setting",
        "select 'unclosed",
    ],
)
def test_anything_else_is_refused_by_its_line(source):
    with pytest.raises(KjError, match=r"^line 3: "):
        check_rc_sql(f"select '会術会術会術会術';\n\n{source};\nselect 2")
