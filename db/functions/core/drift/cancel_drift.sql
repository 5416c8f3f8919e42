create or replace function kj.cancel_drift(drift bigint)
returns kj.drifts
language plpgsql security definer set search_path = ''
as $$
declare
  wanted bigint := drift;
begin
  perform kernel.lock_contexts(array(select d.target_id from kernel.drift d where d.id = wanted));
  update kernel.drift d set state = 'cancelled' where d.id = wanted and d.state in ('staged', 'summarising');
  if not found then
    raise 'drift % is not waiting to be delivered', wanted using errcode = 'KJ803', hint = 'see `kj drift history`';
  end if;
  return (select v from kj.drifts v where v.id = wanted);
end $$;

comment on function kj.cancel_drift is 'Withdraw a drift that has not been delivered.';
