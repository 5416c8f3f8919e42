create or replace function kernel.require_own_log(log bigint)
returns kernel.evidence
language plpgsql
as $$
declare
  held kernel.evidence;
begin
  select * into held from kernel.evidence e
  where e.id = log and e.kind = 'log' and e.ask_id is null and e.performer_id = kernel.actor()
    and (e.ended_at is null or e.alive_until is not null)
  for update;
  if not found then
    raise 'you have no open log %', log using errcode = 'KJV03', hint = 'record another with `kj evidence log`';
  end if;
  return held;
end $$;

comment on function kernel.require_own_log is 'Lock a log that the caller began and has not ended, even if it was lost.';
