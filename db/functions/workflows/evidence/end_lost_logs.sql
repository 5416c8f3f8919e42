create or replace function kj_worker.end_lost_logs()
returns void
language plpgsql security definer set search_path = ''
as $$
declare
  lost record;
begin
  perform kernel.require_service();
  for lost in
    select e.id, e.block_id, c.uid, c.state
    from kernel.evidence e join kernel.context c on c.id = e.context_id join kernel.head h on h.context_id = c.id
    where e.ended_at is null and e.alive_until <= (select kernel.waking_time())
    for no key update of e, h skip locked
  loop
    -- `alive_until` stays, so that a recorder that was only cut off can still end the log with its output.
    update kernel.evidence e set ended_at = e.alive_until where e.id = lost.id;
    if lost.state <> 'archived' then
      perform kj.append_block(lost.uid::text, lost.block_id, e'[Lost. The kj that ran it is no longer heard from]\n');
    end if;
  end loop;
end $$;

comment on function kj_worker.end_lost_logs is 'End each log that its recorder has stopped renewing.';
