create or replace function kernel.require_scheduler(verb text)
returns integer
language plpgsql stable
as $$
declare
  here kernel.context := kernel.acting_context();
  person integer := (select c.id from kernel.character c where c.id = kernel.actor() and c.kind <> 'model');
begin
  -- A sandbox, the policy or a remembered rule can let a command run unasked, and none of those is enough here.
  if here.id is not null then
    person := (
      select d.decider_id
      from kernel.turn t
      join kernel.ask a on a.turn_id = t.id
      join kernel.decision d on d.ask_id = a.id
      join kernel.character c on c.id = d.decider_id and c.kind = 'human'
      join kernel.redemption r on r.ask_id = a.id
      where t.context_id = here.id and t.ended_at is null and a.reviewer_id is not null
        and a.source ~ ('\mschedule\s+' || verb || '\M') and not exists (select from kernel.outcome o where o.ask_id = a.id)
      limit 1
    );
  end if;
  if person is null then
    raise 'a model cannot % a schedule unless a person has approved that very command', verb
      using errcode = 'KJW34', hint = format('call the kj tool with `schedule %s`, which asks, or say what you need', verb);
  end if;
  return person;
end $$;

comment on function kernel.require_scheduler is
  'The person who answers for a change to a schedule: the caller, or whoever approved the model''s running command.';
