create or replace function kj_worker.finish_run(run bigint, worker uuid, is_folder_gone boolean, problem text)
returns void
language plpgsql security definer set search_path = ''
set lock_timeout = '100ms'
as $$
declare
  r kernel.schedule_run := kernel.lock_held_run(run, worker, 'tidying');
begin
  if r.id is null then
    return;
  elsif is_folder_gone then
    perform kernel.lock_contexts(array[r.context_id]);
    update kernel.schedule_run k set folder = null where k.id = run;
    perform kj.set_context(c.uid::text, cwd => s.cwd),
      kj.post_fact(c.uid::text, 'copy', format('Your copy held no change, and is gone. You now work in %s itself.', s.cwd))
    from kernel.context c, kernel.schedule s
    where c.id = r.context_id and c.state <> 'archived' and s.context_id = r.schedule_id;
  end if;
  perform kernel.end_run(
    run, o.state, nullif(concat_ws('; ', o.reason, 'its files could not be tidied: ' || problem), ''), is_folder_gone
  ) from kernel.run_outcome(r) o;
end $$;

comment on function kj_worker.finish_run is 'End a run whose folders a worker has removed if they held no change.';
