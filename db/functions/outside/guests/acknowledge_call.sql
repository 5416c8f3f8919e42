create or replace function kj.acknowledge_call(id bigint)
returns kj.guest_call
language sql security definer set search_path = ''
as $$
  update kernel.handed_call h set delivered_at = kernel.now() from kernel.turn t
  where h.turn_id = $1 and t.id = $1 and t.performer_id = kernel.actor() and t.ended_at is not null
    and h.delivered_at is null;
  select kj.guest_call($1);
$$;

comment on function kj.acknowledge_call is
  'Record that the caller has the result of its own finished call, so that the same call can be made anew.';
