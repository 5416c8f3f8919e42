create or replace function kernel.avoidable_asks(asks uuid[], policy jsonb)
returns table (id uuid, tool text, cwd text, was_confined boolean, statements jsonb)
-- Planning the gate's queries afresh for each ask would cost more than running them.
language sql stable set plan_cache_mode = force_generic_plan
as $$
  with judged as materialized (
    select a.id, a.tool, a.cwd, a.sandboxed, kj.check_plan(
      a.tool, a.source, jsonb_build_object('variables', a.variables, 'statements', asked), policy,
      type => c.type, cwd => a.cwd, sandbox => false
    ) -> 'statements' as statements
    from kernel.ask a
    join kernel.turn t on t.id = a.turn_id
    join kernel.context c on c.id = t.context_id,
      jsonb_path_query_array(a.statements, '$[*] ? (@.verdict == "ask")') asked
    where a.id = any (asks) and a.tool <> 'result' and not a.statements @> '[{"is_pinned": true}]'
      and not (c.sandbox and a.options @> '{"outside_sandbox": true}')
      and not exists (select from kernel.finding f where f.ask_id = a.id and f.verdict in ('asked', 'failed'))
  )
  select id, tool, cwd, sandboxed, jsonb_path_query_array(statements, '$[*] ? (@.verdict == "ask")')
  from judged
  where statements @> '[{"verdict": "ask"}]' and not statements @> '[{"verdict": "deny"}]'
    and not statements @> '[{"is_pinned": true}]'
$$;

comment on function kernel.avoidable_asks is
  'Those of some asks that a new context would raise again today, and that no policy line or hook insists on. Each '
  'comes with the statements that would ask.';
