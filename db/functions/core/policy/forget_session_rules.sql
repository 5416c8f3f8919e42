create or replace function kernel.forget_session_rules(target bigint)
returns void
language sql
as $$
  insert into kernel.forgotten_rule select r.id, kernel.actor(), kernel.now()
  from kernel.rule r where r.context_id = target
  on conflict do nothing
$$;

comment on function kernel.forget_session_rules is 'Forget every approval that was remembered for one context.';
