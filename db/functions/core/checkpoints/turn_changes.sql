create or replace function kj.turn_changes(context text, at_version bigint default null, max_rows bigint default null)
returns table (turn bigint, version bigint, block bigint, changed text)
language plpgsql stable security definer set search_path = '' set jit = off
as $$
declare
  target bigint := kernel.find_context(context);
begin
  at_version := kernel.require_version(target, at_version);
  return query
  select ended.id, ended.end_version, (
      select r.block_id from kernel.revision r
      where r.context_id = ended.context_id and r.version > ended.start_version and r.version < ended.end_version
      order by r.position desc limit 1
    ), ended.line
  from (
    select t.id, t.context_id, t.start_version, t.end_version, e.detail ->> 'changed' as line
    from kernel.lineage(target, at_version, 0) l
    join kernel.turn t on t.context_id = l.context_id and t.end_version <= l.upto
    join kernel.event e on (e.context_id, e.version) = (t.context_id, t.end_version)
    where e.detail ? 'changed'
    order by t.end_version desc limit max_rows
  ) ended
  order by ended.end_version;
end $$;

comment on function kj.turn_changes is
  'The line with which each turn that changed files ended, its version, and the block that it comes after. It covers '
  'the turns that a fork began with. `max_rows` keeps the newest.';
