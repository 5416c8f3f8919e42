create or replace function kj.latest_turn(context text)
returns kj.turns
language plpgsql stable security definer set search_path = ''
as $$
declare
  target bigint := kernel.find_context(context);
  latest bigint := (select max(id) from kernel.turn where context_id = target);
begin
  if latest is null then
    raise '% has had no turn', to_json(context) using errcode = 'KJ502', hint = 'start one with `kj drive`';
  end if;
  return (select v from kj.turns v where v.id = latest);
end $$;

comment on function kj.latest_turn is 'A context''s live turn, or else its last.';
