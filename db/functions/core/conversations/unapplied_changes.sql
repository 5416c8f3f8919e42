create or replace function kj.unapplied_changes(context text)
returns table (block_id bigint, change text)
language plpgsql stable security definer set search_path = '' set jit = off
as $$
declare
  target bigint := kernel.find_context(context);
  open kernel.conversation := (select kernel.open_conversation(c) from kernel.casting c where c.context_id = target);
begin
  if open.id is null then
    return;
  end if;
  return query
  with passed as materialized (
    select r as revision, r.block_id, r.version from kernel.revisions(target) r
    where r.born_version <= open.version and r.version > r.born_version and (r.excluded or (r.detail ? 'task') is not true)
  ), sent as materialized (
    select distinct on (r.block_id) r as revision, r.block_id, r.version
    from kernel.entry e join kernel.revision r using (context_id, version)
    where e.conversation_id = open.id order by r.block_id, e.ordinal desc
  ), compared as (
    select p.block_id, case
      when s.block_id is null then
        case when p.block_id in (select w.block_id from kernel.in_window(target) w) then 'included' end
      when (p.revision).excluded then 'excluded'
      when kernel.content(p.revision) <> kernel.content(s.revision) then 'edited'
    end as change
    from passed p left join sent s using (block_id)
    where p.version is distinct from s.version
  )
  select c.block_id, c.change from compared c where c.change is not null order by c.block_id;
end $$;

comment on function kj.unapplied_changes is
  'The blocks that were `edited`, `excluded` or `included` after the model''s conversation passed them. Until the next '
  'boundary, it is sent them as they were.';
