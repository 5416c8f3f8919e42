create or replace function kj_worker.finish_rc_guides(
  target bigint, token bigint, file text, topics text[], instructions text[], survey text, problems text[]
)
returns void
language plpgsql security definer set search_path = ''
set lock_timeout = '100ms'
as $$
declare
  job kernel.job := kernel.lock_lease(target, token);
  here kernel.context := (select c from kernel.context c where c.id = target);
begin
  perform kj_worker.act_as(
    here.performer_id, here.uid, kernel.name_of(coalesce((job.argument ->> 'requester')::integer, here.creator_id))
  );
  perform kj.set_guides(here.uid::text, topics, instructions, survey, problems);
  perform kj_worker.finish_rc_file(target, token, file, null, null);
end $$;

comment on function kj_worker.finish_rc_guides is
  'Do what `kj context guide` would have done in an rc file, as the performer, and record that file as done.';
