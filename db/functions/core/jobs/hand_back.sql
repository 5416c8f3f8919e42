create or replace function kj_worker.hand_back(target bigint, token bigint)
returns void
language plpgsql security definer set search_path = ''
as $$
begin
  perform kernel.release_job(kernel.lock_lease(target, token), kernel.now());
  perform pg_notify('kj_work', '');
end $$;

comment on function kj_worker.hand_back is 'Give up a job between two of its steps, for another worker to go on with.';
