"""Takes a guard out of an installed kernel. A checker that then still passes would prove nothing."""

_UNREDEEMED = "and not exists (select from kernel.redemption r where r.ask_id = a.id)"

# For each: statements to run, and (function, text, replacement).
GUARDS = {
    "fence": (
        [],
        [
            ("kernel.lock_lease", "context_id = target and fence = token for", "context_id = target for"),
            ("kernel.lock_lease", "and j.fence = token", "order by j.id limit 1"),
            # Or the heartbeat would tell the worker, which would stop by itself.
            ("kj_worker.heartbeat", "j.worker_id = worker;", "false union select * from unnest(contexts, fences);"),
        ],
    ),
    # The key, and the two places that look a redemption up by it.
    "redemption-key": (
        ["alter table kernel.redemption drop constraint an_approval_is_redeemed_once cascade"],
        [
            ("kj_worker.redeem", _UNREDEEMED, ""),
            ("kernel.abandon_step", "r on r.ask_id = a.id", "r on false"),
        ],
    ),
    # A due time that comes while the last run is under way leaves no row.
    "due-times": (
        [],
        [
            (
                "kernel.record_due",
                "latest) where starts;",
                "latest) where starts and not exists (select from kernel.schedule_run r"
                " where r.schedule_id = s.context_id and r.ended_at is null);",
            )
        ],
    ),
    # A call's rows are lost without a word, for one file in five.
    "file-changes": (
        [],
        [("kernel.add_changes", "where c.before is distinct", "where c.path !~ '[05]$' and c.before is distinct")],
    ),
}


def remove(kernel, guard):
    statements, edits = GUARDS[guard]
    for statement in statements:
        kernel.run(statement)
    for function, text, replacement in edits:
        definition = kernel.value("select pg_get_functiondef(%s::regproc)", function)
        assert text in definition, f"{function} no longer says: {text}"
        kernel.run(definition.replace(text, replacement))
