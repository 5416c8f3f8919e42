create or replace function kj.begin_restore(
  context text, cause text, folder text, planned jsonb default '[]',
  out id bigint, out is_resumed boolean, out cut_off jsonb
)
language plpgsql security definer set search_path = ''
as $$
declare
  taken kernel.checkpoint;
begin
  taken.context_id := kernel.lock_context(context, even_archived => true);
  if cause is null or cause not in ('undo', 'rewind', 'take_back', 'apply') then
    raise '% is no kind of restore', to_json(cause)
      using errcode = 'KJR05', hint = 'give undo, rewind, take_back or apply';
  end if;
  delete from kernel.checkpoint k where k.context_id = taken.context_id and k.closed_at is null and k.cause <> 'call'
  returning k.planned into cut_off;
  is_resumed := found;
  cut_off := coalesce(cut_off, '[]');
  taken.cause := cause;
  taken.folders := array[coalesce(kernel.require_absolute(folder), '/')];
  id := (kernel.add_checkpoint(taken)).id;
  update kernel.checkpoint k set planned = cut_off || begin_restore.planned where k.id = begin_restore.id;
end $$;

comment on function kj.begin_restore is
  'Record that a context''s files are about to be put back. Commit it first, so that a crash leaves a trace. It takes '
  'the place of one that was cut off, and returns the changes which that one had planned.';
