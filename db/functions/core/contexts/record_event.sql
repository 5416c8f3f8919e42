create or replace function kernel.record_event(target bigint, change text, detail jsonb)
returns bigint
language plpgsql
as $$
declare
  taken bigint := kernel.next_version(target);
begin
  insert into kernel.event values (target, taken, kernel.now(), change, jsonb_strip_nulls(detail));
  return taken;
end $$;

comment on function kernel.record_event is 'Put a change to a context, turn or ask on the feed. Returns its version.';
