create or replace function kj_worker.fail_job(target bigint, token bigint, error text, hint text)
returns void
language plpgsql security definer set search_path = ''
as $$
declare
  job kernel.job := kernel.lock_lease(target, token);
begin
  if job.turn_id is not null then
    perform kernel.end_turn(t, 'failed', error => fail_job.error, hint => fail_job.hint)
    from kernel.turn t where t.id = job.turn_id;
  else
    perform kernel.add_error(
      target, error, hint, jsonb_strip_nulls(jsonb_build_object('rc_failed', job.argument -> 'step'))
    );
    perform kernel.release_job(job);
    perform kernel.fail_summary(target, error, hint);
  end if;
end $$;

comment on function kj_worker.fail_job is
  'End a job that its worker cannot go on with, so that it never holds up the next.';
