create or replace function kj.record_discarded(context text, folder text, changes jsonb)
returns void
language plpgsql security definer set search_path = ''
as $$
declare
  taken kernel.checkpoint;
begin
  taken.context_id := kernel.find_context(context);
  perform kernel.actor();
  taken.cause := 'call';
  taken.folders := array[kernel.require_absolute(folder)];
  taken.closed_at := kernel.now();
  taken := kernel.add_checkpoint(taken);
  perform kernel.add_changes(taken, jsonb_agg(change || '{"is_unsure": true}'))
  from jsonb_array_elements(changes) change;
end $$;

comment on function kj.record_discarded is
  'Record the changes in a fork''s own folder that none of its calls accounts for, before that folder is removed. They '
  'count as its work, with the author unsure. Call it while kj.hold_idle holds the context.';
