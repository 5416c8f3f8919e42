create or replace function kj.set_reviewer(context text, reviewer text)
returns kj.contexts
language plpgsql security definer set search_path = ''
as $$
declare
  target bigint := kernel.lock_context(context);
  chosen integer := kernel.find_reviewer(reviewer);
begin
  perform kernel.refuse_rerouting(p.id) from kernel.pending p
  where p.context_id = target and p.reviewer_id <> coalesce(chosen, kernel.default_reviewer());
  update kernel.context c set reviewer_id = chosen where c.id = target;
  return kernel.record_change(target, 'changed', jsonb_build_object('reviewer', coalesce(kernel.name_of(chosen), '')));
end $$;

comment on function kj.set_reviewer is 'Give a context its own reviewer, or with null take that away.';
