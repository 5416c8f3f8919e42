create or replace function kj.set_performer(context text, performer text)
returns kj.contexts
language plpgsql security definer set search_path = ''
as $$
declare
  target bigint := kernel.lock_context(context);
  was kernel.context := (select c from kernel.context c where c.id = target);
  successor integer := kernel.find_performer(performer);
begin
  perform kernel.require_self_or_default_reviewer(was.creator_id, 'change this context''s performer');
  if successor = was.performer_id then
    return kernel.describe_context(target);
  end if;
  perform kernel.end_turn(t, 'cancelled', ender => kernel.actor())
  from kernel.turn t where t.context_id = target and t.ended_at is null;
  perform kernel.forget_session_rules(target);
  update kernel.context c set performer_id = successor where c.id = target;
  return kernel.record_change(target, 'changed', jsonb_build_object('performer', kernel.name_of(successor)));
end $$;

comment on function kj.set_performer is
  'Recast a context. Its turn is cancelled, its ask is void, and its session rules are forgotten.';
