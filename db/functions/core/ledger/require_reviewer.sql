create or replace function kernel.require_reviewer(turn kernel.turn)
returns void
language plpgsql stable
as $$
declare
  here kernel.context := kernel.acting_context();
  reviewer integer := (select p.reviewer_id from kernel.pending p where p.context_id = turn.context_id);
begin
  if reviewer is distinct from kernel.actor() then
    raise 'only % may answer this ask', kernel.name_of(reviewer) using errcode = 'KJ604', hint = case
      when kernel.actor() = kernel.default_reviewer() and kernel.actor() <> turn.performer_id
        then 'take it back with `kj ledger reclaim`'
      when kernel.actor() in (turn.performer_id, turn.requester_id)
        then 'wait for them, or withdraw it with `kj ledger cancel`'
      else 'leave it for them' end;
  -- A performer who makes or prompts a context in its reviewer's name would be answering itself.
  elsif here.id is not null and (current_setting('kj.requester') = kernel.name_of(turn.performer_id) or exists (
    with recursive above as (
      select here.parent_id, here.creator_id
      union select c.parent_id, c.creator_id from above join kernel.context c on c.id = above.parent_id
    )
    select from above where above.creator_id = turn.performer_id
  )) then
    raise 'this context was made or prompted by %, whose ask it is', kernel.name_of(turn.performer_id)
      using errcode = 'KJ615', hint = 'leave it for another of your contexts, or for the default reviewer to reclaim';
  end if;
end $$;

comment on function kernel.require_reviewer is
  'Refuse anyone but the present reviewer of the ask that a locked turn waits on.';
