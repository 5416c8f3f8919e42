create or replace function kj.ps()
returns setof kj.turns
language sql stable security definer set search_path = ''
as $$
  select v.*
  from kernel.context c join kernel.context_type kind on kind.name = c.type,
    lateral (select * from kernel.turn t where t.context_id = c.id order by t.id desc limit 1) latest,
    lateral (select * from kj.turns v where v.id = latest.id offset 0) v
  where c.state = 'open' and latest.state <> 'cancelled' and (
    latest.state <> 'completed' or not (kind.is_outside or latest.is_unattended) and not exists (
      select from kernel.reading r
      where r.context_id = c.id and r.character_id = kernel.caller() and r.turn_id >= latest.id
    )
  )
  order by array_position('{waiting,failed,completed,running,queued}', v.state), v.id
$$;

comment on function kj.ps is
  'The latest turn of each open context that is live, has failed, or has finished unseen by the caller.';
