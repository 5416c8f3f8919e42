create or replace function kernel.has_rival(taken kernel.checkpoint)
returns boolean
language plpgsql stable set enable_seqscan = off set jit = off set plan_cache_mode = force_generic_plan
as $$
begin
  return exists (
    select from kernel.checkpoint k
    where k.closed_at is null and k.cause = 'call' and k.context_id <> taken.context_id
      and not exists (select from kernel.outcome o where o.ask_id = k.ask_id)
      and kernel.folders_overlap(k.folders, taken.folders)
  ) or exists (
    select from kernel.running_jobs(taken.folders) j
    where j.context_id not in (select kernel.ancestry(taken.context_id))
  -- Long after its worker died, a person may have been at work in the folder.
  ) or coalesce(taken.watched_until, (
    select w.alive_until from kernel.redemption r join kernel.worker w on w.id = r.worker_id
    where r.ask_id = taken.ask_id
  ), '-infinity') <= kernel.now() - interval '1 minute';
end $$;

comment on function kernel.has_rival is
  'Whether someone else could have made the changes that a call''s folders show as it ends.';
