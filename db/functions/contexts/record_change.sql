create or replace function kernel.record_change(target bigint, what text, detail jsonb default '{}')
returns kj.contexts
language plpgsql
as $$
begin
  perform kernel.record_event(target, 'context', jsonb_build_object('state', what) || detail);
  return kernel.describe_context(target);
end $$;

comment on function kernel.record_change is
  'Put a change to a locked context itself on its feed, and return its public row.';
