"""Four credentials, each a real Postgres role: a person, a lead, a coder and a judge."""

from types import SimpleNamespace

import pytest

from tests.support.kernel import refused, shell_call


@pytest.fixture
def team(kernel):
    kernel.run("select kj.create_character('lead', 'model') a, kj.create_character('judge', 'model') b")
    kernel.run(
        "alter function kernel.lock_lease reset lock_timeout; alter function kj_worker.review_call reset lock_timeout"
    )
    seats = {}
    for name in ("lead", "coder", "judge"):
        kernel.run("select kj.bind_role(%s, %s)", name, name)
        seats[name] = kernel.another(kernel.url.replace("owner@", f"{name}@"))
    kernel.create(by=seats["lead"])
    return SimpleNamespace(person=kernel, **seats)


def ask(team, context="main"):
    """A pending ask in a fresh turn that the lead requested."""
    team.person.run("select kj.interrupt(label) from kj.contexts where turn_state in ('queued', 'running', 'waiting')")
    team.lead.drive(context=context)
    return team.person.asking(context=context)


def call(function, *arguments):
    return lambda seat: seat.row(f"select * from kj.{function}({', '.join(['%s'] * len(arguments))})", *arguments)


def may_not(code, action, *seats):
    for seat in seats:
        with refused(code):
            action(seat)


def test_default_review_delegation_reclaim_and_revoke(team):
    first = ask(team)
    assert team.coder.row("select requester, performer, reviewer from kj.pending_asks()") == ("lead", "coder", "hajime")
    may_not("KJ604", call("allow", first), team.lead, team.coder, team.judge)
    for grab in (
        call("delegate", "lead", "lead"),
        call("set_reviewer", "main", "lead"),
        call("reclaim", first),
        call("set_default_reviewer", "lead"),
    ):
        may_not("KJ106", grab, team.lead, team.coder, team.judge)
    may_not("KJ606", call("delegate", "lead", "lead"), team.person)
    assert call("allow", first)(team.person).decided_by == "hajime"

    call("delegate", "lead", "lead")(team.person)
    second = ask(team)
    may_not("KJ604", call("allow", second), team.person, team.coder, team.judge)
    assert call("allow", second)(team.lead).routing == "delegated"

    third = ask(team)
    may_not("KJ606", call("delegate", "lead", None), team.person)
    may_not("KJ606", call("set_reviewer", "main", "judge"), team.person)
    may_not("KJ608", call("escalate", third, "coder"), team.lead)
    assert call("escalate", third, "judge", "not sure")(team.lead).reviewer == "judge"
    may_not("KJ604", call("allow", third), team.lead)
    assert call("reclaim", third)(team.person).reviewer == "hajime"
    may_not("KJ604", call("deny", third), team.judge)
    may_not("KJ106", call("delegate", "lead", None), team.lead)
    call("delegate", "lead", None)(team.person)
    call("deny", third)(team.person)

    assert team.person.ask(ask(team)).reviewer == "hajime"
    assert team.judge.rows("select kind, referred_by, reviewer from kj.referrals order by created_at") == [
        ("escalated", "lead", "judge"),
        ("reclaimed", "hajime", "hajime"),
    ]


def test_a_performer_who_would_be_its_own_reviewer_is_passed_over(team):
    call("delegate", "lead", "lead")(team.person)
    team.person.create("own", performer="lead", by=team.lead)
    own = ask(team, "own")
    assert (team.lead.ask(own).reviewer, team.lead.ask(own).routing) == (
        "hajime",
        "the default reviewer, since lead is the performer",
    )
    may_not("KJ604", call("allow", own), team.lead)
    may_not("KJ608", call("escalate", own, "lead"), team.person)
    with refused("23514"):
        team.person.run(
            "insert into kernel.decision select id, performer_id, 'allowed', performer_id, null, now() from kernel.ask"
        )


def test_nobody_borrows_a_reviewers_name_by_casting_them(team):
    call("delegate", "lead", "director")(team.person)
    for name in ("hajime", "director"):
        may_not("KJ106", call("create_context", "x", "coder", None, None, name), team.coder)
        may_not("KJ106", call("set_performer", "main", name), team.lead)
    with refused("KJ106"), team.person.acting():
        team.person.run("select kj.create_context('x', 'director')")


def test_a_performer_cannot_answer_through_a_context_that_it_made_or_prompted(team):
    held, person = ask(team), team.person
    with person.acting():
        person.run("select kj.create_context('puppet', 'director')")
    person.run("select kj.create_context('real', 'director')")
    call("escalate", held, "director")(person)
    for context, requester in (("puppet", "hajime"), ("real", "coder")):
        with refused("KJ615"), person.acting(context, requester):
            call("allow", held)(person)
    with person.acting("real"):
        assert call("allow", held)(person).decided_by == "director"


def test_an_explicit_reviewer_outranks_a_grant_and_a_broken_one_blocks_nothing(team):
    call("delegate", "lead", "lead")(team.person)
    call("set_reviewer", "main", "judge")(team.person)
    held = ask(team)
    may_not("KJ606", call("retire_character", "judge"), team.person)
    call("deny", held)(team.judge)
    call("retire_character", "judge")(team.person)
    assert call("reviewer", "main")(team.coder) == ("lead", "delegated, since judge is retired")
    assert team.coder.ask(ask(team)).reviewer == "lead"
    may_not("KJ105", call("say", "main", "x"), team.judge)


def test_the_requester_or_performer_may_cancel_and_the_model_is_told(team):
    for seat, name in ((team.lead, "lead"), (team.coder, "coder")):
        held = ask(team)
        may_not("KJ609", call("cancel", held), team.judge, team.person)
        assert call("cancel", held, "no need")(seat).state == "cancelled"
        assert f"[Nothing ran: {name} cancelled it: no need]" in team.person.contents()


def test_the_default_reviewer_hands_over_before_retiring(team):
    team.person.say("mine")
    may_not("KJ108", call("retire_character", "hajime"), team.person)
    held = ask(team)
    may_not("KJ606", call("set_default_reviewer", "judge"), team.person)
    call("deny", held)(team.person)
    call("set_default_reviewer", "judge")(team.person)
    call("retire_character", "hajime")(team.person)
    assert team.judge.blocks()[0].author == "hajime"
    team.person.run("select kj.prune_deltas(), kj.bind_role('owner', 'judge')")
    assert team.person.value("select name from kj.whoami()") == "judge"


def test_retiring_archives_a_performers_contexts_and_voids_its_ask(team):
    held = ask(team)
    may_not("KJ106", call("retire_character", "coder"), team.lead)
    call("retire_character", "coder")(team.person)
    assert (call("context", "main")(team.lead).state, team.lead.ask(held).state) == ("archived", "void")
    may_not("KJ603", call("allow", held), team.person)
    may_not("KJ105", call("promote", "main"), team.person)
    may_not("KJ105", call("create_context", "x", "coder"), team.person)


def test_a_change_of_performer_voids_the_ask_and_forgets_session_rules(team):
    call("allow", ask(team), "session")(team.person)
    team.person.run("select kj.interrupt('main')")
    held = team.person.asking("make")
    may_not("KJ106", call("set_performer", "main", "judge"), team.coder)
    call("set_performer", "main", "judge")(team.lead)
    assert (team.lead.ask(held).state, team.lead.column("select forgotten_by from kj.rules")) == ("void", ["lead"])
    assert team.lead.ask(ask(team)).state == "pending"


def test_an_approval_in_a_context_archived_since_never_runs(team):
    held = ask(team)
    team.person.race(call("allow", held), call("archive_context", "main"))
    assert team.person.claims() == [] and team.person.ask(held).redeemed_at is None


def test_only_the_default_reviewer_remembers_beyond_a_session(team):
    call("delegate", "lead", "lead")(team.person)
    held = ask(team)
    may_not("KJ106", call("allow", held, "always"), team.lead)
    assert call("allow", held, "session")(team.lead).state == "allowed"


@pytest.fixture
def delegated(team):
    call("delegate", "lead", "lead")(team.person)
    return ask(team)


def test_a_decision_that_waited_on_an_escalation_is_refused(team, delegated):
    with refused("KJ604"):
        team.lead.race(call("escalate", delegated), call("allow", delegated))
    assert team.lead.ask(delegated).state == "pending"


def test_a_decision_that_waited_on_a_reclaim_and_revocation_is_refused(team, delegated):
    with refused("KJ604"):
        team.person.race(
            lambda seat: [call("reclaim", delegated)(seat), call("delegate", "lead", None)(seat)],
            call("allow", delegated),
            team.lead,
        )


@pytest.mark.parametrize("late", ["escalate", "cancel"])
def test_what_waited_on_a_decision_is_refused(team, delegated, late):
    with refused("KJ603"):
        team.lead.race(call("allow", delegated), call(late, delegated))


def test_a_decision_that_waited_on_a_cancellation_is_refused(team, delegated):
    with refused("KJ603"):
        team.coder.race(call("cancel", delegated), call("allow", delegated), team.lead)


def test_a_revocation_waits_for_a_decision_and_then_holds(team, delegated):
    decided, _ = team.lead.race(call("allow", delegated), call("delegate", "lead", None), team.person.another())
    assert decided.decided_by == "lead" and team.lead.ask(ask(team)).reviewer == "hajime"


@pytest.mark.parametrize("revokes_first", [True, False])
def test_an_ask_and_a_revocation_never_cross(team, revokes_first):
    call("delegate", "lead", "lead")(team.person)
    held = team.person.calling()
    held.finish_call(shell_call("make"))
    revoke = call("delegate", "lead", None)
    if revokes_first:
        _, raised = team.person.race(revoke, lambda seat: held.on(seat).raise_ask())
        assert team.person.ask(raised).reviewer == "hajime"
    else:
        with refused("KJ606"):
            team.person.race(lambda seat: held.on(seat).raise_ask(), revoke)


def test_a_credential_binds_to_a_character_and_never_mints_one(team):
    may_not("KJ103", call("add_key", "nobody"), team.person)
    may_not("KJ103", call("bind_role", "guest", "nobody"), team.person)
    may_not("KJ110", call("bind_role", 'x"; drop role guest; --', "lead"), team.person)
    may_not("KJ106", call("add_key", "hajime"), team.lead)
    may_not("KJ106", call("bind_role", "lead", "hajime"), team.lead)
    may_not("KJ106", call("rename_character", "hajime", "x"), team.lead)
    may_not("KJ111", call("revoke_key", "owner"), team.person)
    with refused("KJ109"), team.person.acting():
        call("add_key", "coder")(team.person)
    call("revoke_key", "lead")(team.person)
    may_not("42501", call("whoami"), team.lead)


def test_only_a_service_can_name_another_actor(team):
    team.coder.run("set kj.actor = '1'")
    assert team.coder.value("select name from kj.whoami()") == "coder"
    with refused("42501"):
        team.coder.run("select kj_worker.act_with_token('x')")


def test_a_handoff_is_written_under_the_writers_name_and_reading_creates_nothing(team):
    assert team.coder.rows("select * from kj.handoff_tail()") == []
    assert team.coder.value("select count(*) from kj.contexts") == 1
    team.lead.race(call("handoff_note", "one", "coder"), call("handoff_note", "two"), team.coder)
    assert team.coder.rows("select author, content from kj.handoff_tail()") == [("lead", "one"), ("coder", "two")]
    assert team.judge.column("select content from kj.handoff_tail('coder', 1)") == ["two"]
