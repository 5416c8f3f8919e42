create or replace function kernel.add_changes(taken kernel.checkpoint, changes jsonb)
returns bigint
language plpgsql
as $$
declare
  added bigint;
begin
  insert into kernel.file_change (
    checkpoint_id, ask_id, turn_id, path, before_mode, before_id, before_skipped, after_mode, after_hash, after_skipped,
    is_unsure
  )
  select taken.id, taken.ask_id, taken.turn_id, c.path, (c.before).mode, o.id,
    -- A file with no saved bytes must never pass for one that was absent.
    case when (c.before).hash is not null and o.id is null then 'its saved copy was lost' else (c.before).skipped end,
    (c.after).mode, (c.after).hash, (c.after).skipped, coalesce(c.is_unsure, false)
  from jsonb_to_recordset(changes) c (path text, before kernel.file_state, after kernel.file_state, is_unsure boolean)
  left join lateral (select o.id from kernel.object o where o.hash = (c.before).hash offset 0) o on true
  where c.before is distinct from c.after or (c.after).skipped is not null;
  get diagnostics added = row_count;
  return added;
end $$;

comment on function kernel.add_changes is
  'Store a checkpoint''s rows, each given as {path, before, after, is_unsure}, and return how many changed anything.';
