create or replace function kernel.take_checkpoints()
returns void
language plpgsql
as $$
begin
  insert into kernel.checkpoint (
    id, context_id, version, cause, folders, turn_id, ask_id, prompt_id, other_context_id, problem, is_expired,
    is_taken_back, created_at, closed_at, is_imported
  ) overriding system value
  select a.local_id, kernel.arrived_id('context', coalesce(a.record ->> 'context', '')), k.version, k.cause, k.folders,
    kernel.arrived_id('turn', k.turn_id, true), kernel.arrived_uid('ask', k.ask_id, true),
    kernel.arrived_id('block', k.prompt_id, true), kernel.arrived_id('context', a.record ->> 'other_context', true),
    case when k.closed_at is null then 'Files were still being changed when this was exported.' else k.problem end,
    k.is_expired, k.is_taken_back, k.created_at, coalesce(k.closed_at, k.created_at), true
  from kernel.arrivals('checkpoint') a, jsonb_populate_record(null::kernel.checkpoint, a.record) k;
  perform kernel.refuse_export(format('checkpoint %s is none that a context makes', a.key))
  from kernel.arrivals('checkpoint') a join kernel.checkpoint k on k.id = a.local_id
  where k.cause in ('first', 'found') or (k.cause = 'rewind' and k.other_context_id <= k.context_id);

  insert into kernel.file_change (
    id, checkpoint_id, turn_id, ask_id, path, before_id, before_mode, before_skipped, after_hash, after_mode,
    after_skipped, is_unsure, undone_by, undone_at
  ) overriding system value
  select a.local_id, kernel.arrived_id('checkpoint', f.checkpoint_id), kernel.arrived_id('turn', f.turn_id, true),
    (select r.ask_id from kernel.redemption r where r.ask_id = kernel.arrived_uid('ask', f.ask_id, true)), f.path,
    o.id, f.before_mode,
    -- A file with no saved bytes must never pass for one that was absent.
    case when a.record ->> 'before_hash' is not null and o.id is null then 'its saved copy was lost'
      else f.before_skipped end,
    f.after_hash, f.after_mode, f.after_skipped, f.is_unsure, kernel.arrived_id('checkpoint', f.undone_by, true), f.undone_at
  from kernel.arrivals('file_change') a cross join jsonb_populate_record(null::kernel.file_change, a.record) f
  left join lateral (select o.id from kernel.object o where o.hash = a.record ->> 'before_hash' offset 0) o on true;
end $$;

comment on function kernel.take_checkpoints is 'Store what the export''s contexts did to files, marked as done elsewhere.';
