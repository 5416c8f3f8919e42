from kaijutsu.gate.sql import deeds


def test_a_statement_deep_enough_to_crash_the_parser_is_unread_and_hides_no_other():
    found = deeds("select " + "1+" * 45_000 + "1; drop table t", "postgres")
    assert set(found) == {("unknown", "runs SQL that could not be read"), ("destroy", "drops table t")}


def test_a_clients_command_is_found_after_many_empty_lines():
    assert deeds("\n" * 99_000 + "  \\! ls", "postgres") == [("unknown", "runs the client's command \\! ls")]
