create or replace function kj.interrupt(context text, soft boolean default false)
returns kj.turns
language plpgsql security definer set search_path = ''
as $$
declare
  target bigint := kernel.lock_context(context);
  live kernel.turn := (select t from kernel.turn t where t.context_id = target and t.ended_at is null);
begin
  if live.id is null then
    raise '% has no turn under way', to_json(context) using errcode = 'KJ504', hint = 'see `kj context list`';
  elsif soft and live.state = 'running' then
    update kernel.turn set stop_requested = true where id = live.id;
  else
    perform kernel.end_turn(live, 'cancelled', ender => kernel.actor());
  end if;
  return (select v from kj.turns v where v.id = live.id);
end $$;

comment on function kj.interrupt is
  'Cancel the live turn now, ending any command it runs; with `soft`, after its current step.';
