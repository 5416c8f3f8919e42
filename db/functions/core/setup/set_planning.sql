create or replace function kj.set_planning(context text, planning boolean)
returns kj.contexts
language plpgsql security definer set search_path = ''
as $$
declare
  target bigint := kernel.lock_context(context);
begin
  update kernel.context c set planning = set_planning.planning
  where c.id = target and c.planning <> set_planning.planning;
  if not found then
    return kernel.describe_context(target);
  end if;
  perform kernel.require_person('leave plan mode') where not planning;
  -- The tools on offer stay the same, and with them the cached prefix.
  perform kj.post_fact(context, 'mode', case when planning
    then 'Plan mode is on: whatever changes anything is refused. Study the job, then reply with a plan.'
    else 'Plan mode is off: you may make changes.' end);
  return kernel.record_change(target, 'changed', jsonb_build_object('planning', planning));
end $$;

comment on function kj.set_planning is 'Turn plan mode, in which a context may only read, on or off.';
