create or replace function kj_worker.finish_rc(target bigint, token bigint)
returns void
language plpgsql security definer set search_path = ''
as $$
declare
  job kernel.job := kernel.lock_lease(target, token);
begin
  if job.argument ->> 'step' = 'create' then
    -- An instruction whose file is gone goes too.
    perform kernel.revise_block(
      target, r.block_id, c.performer_id, new_excluded => true, more_detail => '{"rc_gone": true}'
    )
    from kernel.revisions(target) r, kernel.context c
    where c.id = target and not r.excluded and r.detail ->> 'rc' like 'create/%'
      and not job.argument -> 'done' ? substr(r.detail ->> 'rc', length('create/') + 1);
    update kernel.context set setup_version = coalesce(setup_version, kernel.require_version(target, null))
    where id = target;
  end if;
  perform kernel.release_job(job);
end $$;

comment on function kj_worker.finish_rc is 'End an rc step.';
