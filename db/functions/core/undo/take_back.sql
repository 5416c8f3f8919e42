create or replace function kj.take_back(taken_back bigint, restore bigint, changes jsonb)
returns void
language plpgsql security definer set search_path = ''
as $$
declare
  source bigint := (select k.context_id from kernel.checkpoint k where k.id = taken_back);
  fork bigint := (select k.other_context_id from kernel.checkpoint k where k.id = taken_back);
begin
  perform kernel.lock_contexts(array_remove(array[source, fork], null));
  perform kernel.require_idle(id) from unnest(array[source, fork]) id where id is not null;
  perform kj.finish_restore(restore, changes);
  update kernel.checkpoint k set is_taken_back = true where k.id = taken_back and not k.is_taken_back;
  if not found then
    raise 'restore % has been taken back already', taken_back using errcode = 'KJR08', hint = 'see `kj diff`';
  end if;
  update kernel.file_change f set undone_at = null, undone_by = null
  where f.undone_by = taken_back
    and f.checkpoint_id in (select (h.checkpoint).id from kernel.history_of(source) h);
end $$;

comment on function kj.take_back is
  'Finish the restore that reverses an undo or a rewind. Work goes on in the context that was rewound.';
