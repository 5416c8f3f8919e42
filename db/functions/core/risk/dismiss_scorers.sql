create or replace function kj_worker.dismiss_scorers()
returns void
language plpgsql security definer set search_path = ''
set lock_timeout = '100ms'
as $$
begin
  perform kernel.require_service();
  perform kernel.dismiss_scorer(c.id) from (
    select c.id from kernel.context c
    join kernel.turn t on t.context_id = c.id
    join kernel.scoring s on s.turn_id = t.id
    join kernel.block b on b.id = s.call_block_id
    left join kernel.model_call m on m.id = b.model_call_id
    left join kernel.handed_call h on h.block_id = b.id
    join kernel.turn waiting on waiting.id = coalesce(m.turn_id, h.turn_id)
    where c.state <> 'archived' and waiting.ended_at is not null
    order by c.id
  ) c;
end $$;

comment on function kj_worker.dismiss_scorers is 'Archive the scorers of turns that were stopped while they waited.';
