create or replace function kj.leave_turn(turn bigint)
returns void
language plpgsql security definer set search_path = ''
as $$
begin
  perform kernel.lock_context(c.uid::text, even_archived => true)
  from kernel.turn t join kernel.context c on c.id = t.context_id where t.id = turn;
  update kernel.turn t set allows = null where t.id = turn and t.ended_at is null;
end $$;

comment on function kj.leave_turn is
  'End what kj.start allowed for a turn that goes on, as `kj run` does when it leaves one waiting.';
