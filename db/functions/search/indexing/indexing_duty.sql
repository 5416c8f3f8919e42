create or replace function kj_worker.indexing_duty(host text, pid integer, out is_mine boolean, out must_yield boolean)
language plpgsql stable security definer set search_path = ''
as $$
begin
  perform kernel.require_service();
  is_mine := coalesce((
    select (w.host, w.pid) = (indexing_duty.host, indexing_duty.pid) from kernel.worker w
    where w.alive_until > kernel.now() order by w.started_at, w.id limit 1
  ), false);
  must_yield := exists (select from kernel.job j where j.kind = 'turn' and j.worker_id is not null);
end $$;

comment on function kj_worker.indexing_duty is
  'The oldest live worker indexes, so only one loads a model. It yields while any turn is being played.';
