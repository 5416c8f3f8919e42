create or replace function kj.changes(context text, after bigint default 0, max_rows bigint default null)
returns setof kj.change
language plpgsql stable security definer set search_path = '' set enable_seqscan = off set jit = off
as $$
declare
  target bigint := kernel.find_context(context);
  since bigint := kernel.require_version(target, after);
  -- Versions are gapless, so a limit on rows is a limit on versions.
  until bigint := since + least(max_rows, kernel.require_version(target, null) - since);
begin
  if exists (
    select from kernel.lineage(target, until, since) l
    where least(l.upto, (select h.pruned_version from kernel.head h where h.context_id = l.context_id)) > since
  ) then
    raise 'streamed text after version % has been pruned', since using errcode = 'KJ308',
      hint = 'take a snapshot with kj.blocks(context, at_version), then follow from that version';
  end if;

  return query
  select change.* from kernel.lineage(target, until, since) l, lateral (
    select r.version, r.change::text, r.block_id,
      case when r.change not in ('updated', 'removed') then
        coalesce((select substr(y.content, r.known_length + 1) from kernel.body y where y.id = r.body_id), '')
      end,
      b.role::text, b.kind::text, r.status::text, b.content_type,
      (select a.name::text collate "default" from kernel.character a where a.id = b.author_id),
      b.parent_id, r.excluded, r.position, r.detail, r.created_at,
      case when b.object_id is not null then
        (select o.hash collate "default" from kernel.object o where o.id = b.object_id)
      end
    from kernel.revision r, lateral (select * from kernel.block b where b.id = r.block_id offset 0) b
    where r.context_id = l.context_id and r.version > since and r.version <= l.upto
    union all
    select d.version, 'appended', d.block_id, d.text, null, null, null, null, null, null, null, null, null, null, null
    from kernel.delta d
    where d.context_id = l.context_id and d.version > since and d.version <= l.upto
    union all
    select e.version, e.change, null, null, null, null, null, null, null, null, null, null, e.detail, e.created_at,
      null
    from kernel.event e
    where e.context_id = l.context_id and e.version > since and e.version <= l.upto
    offset 0
  ) change
  order by change.version;
end $$;

comment on function kj.changes is
  'The feed: one row for each version after `after`, in order. LISTEN kj_context to hear of more.';
