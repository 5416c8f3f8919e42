create or replace function kernel.last_window(target bigint, out revisions kernel.revision[], out instructions text)
language plpgsql stable set enable_seqscan = off set jit = off set plan_cache_mode = force_generic_plan
as $$
declare
  open kernel.conversation := (
    select v from kernel.conversation v join kernel.context c on c.id = v.context_id
    where c.id = target and c.window_last is not null and v.is_open and v.opened_version is not null
  );
  first kernel.revision[];
  later kernel.revision[];
begin
  if open.id is null then
    return;
  end if;
  first := array(
    select r from kernel.entry e,
      lateral (select r from kernel.revision r where (r.context_id, r.version) = (e.context_id, e.version) offset 0) s
    where e.conversation_id = open.id and e.version <= open.opened_version
  );
  -- Removals too, which kernel.revisions leaves out.
  later := array(
    select distinct on (r.block_id + 0) r from kernel.revision r
    where r.context_id = target and r.version > open.opened_version order by r.block_id + 0, r.version desc
  );
  if not exists (
    select from unnest(later) r
    where r.born_version <= open.opened_version or r.change = 'removed' or r.detail ? 'covers'
      or r.position < (select max(f.position) from unnest(first) f)
      or (select b.kind from kernel.block b where b.id = r.block_id) = 'instruction'
  ) then
    revisions := first || later;
    instructions := (select p.instructions from kernel.preamble p where p.id = open.preamble_id);
  end if;
end $$;

comment on function kernel.last_window is
  'Where blocks have only been appended since a window last slid, the next is among these revisions, and has these '
  'instructions. Otherwise nulls, and the whole context has to be read.';
